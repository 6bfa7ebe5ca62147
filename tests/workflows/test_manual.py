import asyncio
import inspect
import re
from importlib.resources import files

import httpx
import pytest
import taskinbox.engine
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import AsyncSession
from support.clients import api_of
from support.flows import key
from support.manual import blocks
from support.nodes import CHECKOUT
from taskinbox.engine import Caller, Engine, Forbidden, Identity, Refusal, read_definition
from taskinbox.engine.definitions import Reason

PYTHON, WORKFLOWS = "docs/python.md", "docs/workflows.md"


async def test_the_failed_workflow_is_mended(office):
    [faulty], (start, mend) = blocks(WORKFLOWS, "yaml"), blocks(WORKFLOWS, "graphql")
    await office.engine.register([read_definition(faulty)])
    async with api_of(office.engine) as api:
        ops = api.user("ops", permissions=["workflows:start", "workflows:manage"])
        failed = (await ops.ask(start))["workflowStart"]["workflow"]
        assert (failed["status"], failed["failureReason"]) == ("FAILED", "The next task could not be made.")
        await office.admin.publish(
            faulty.replace("version: 1", "version: 2").replace("e.manger", "e.manager")
        )
        mended = (await ops.ask(mend, id=failed["id"]))["workflowRetry"]["workflow"]
    assert mended == {"status": "RUNNING", "currentSteps": ["approve"]}
    assert await office.user("kim").count(inbox=True) == 1


def test_every_reason_is_explained():
    page = (CHECKOUT / WORKFLOWS).read_text()
    assert [reason for reason in Reason if f"| {reason} |" not in page] == []


@pytest.fixture
async def page(database_url, monkeypatch):
    """What the examples define, run in order as one module."""
    monkeypatch.setenv("TASKINBOX_DATABASE_URL", database_url)
    module = {"__name__": "manual"}
    await asyncio.to_thread(exec, "\n".join(blocks(PYTHON, "python")), module)
    return module


def test_the_first_example_gets_its_answer(capsys, page):
    assert capsys.readouterr().out == "yes\n"


async def test_the_application_asks_in_its_own_transaction_and_serves_the_inbox(page, application, sql):
    await sql.execute("CREATE TABLE refunds (id integer CHECK (id > 0), workflow text)")
    page["SESSIONS"]["1"], app = Identity("kim", roles=["finance"]), page["app"]
    browser = httpx.AsyncClient(
        transport=httpx.ASGITransport(app), base_url="http://shop", cookies={"session": "1"}
    )
    async with page["lifespan"](app), AsyncSession(application) as session, browser:
        await page["request_refund"](session, 18)
        with pytest.raises(IntegrityError):
            await page["request_refund"](session, -1)
        asking = {"url": "/approvals/graphql", "json": {"query": "{ inbox { nodes { title } } }"}}
        assert (await browser.post(**asking, headers={"cookie": "session=2"})).status_code == 401
        answer = await browser.post(**asking)
    assert answer.json() == {"data": {"inbox": {"nodes": [{"title": "Refund order 18?"}]}}}


async def test_the_policy_lets_supervisors_in_and_asks_for_a_claim(page, open_office):
    async with open_office(policy=page["ShopPolicy"]()) as office:
        made = await office.admin.create_task("Refund?", page["FINANCE"], ["yes"], **key())
        sue = office.user("sue", roles=["supervisors"])
        with pytest.raises(Forbidden, match="Claim the task first"):
            await sue.complete(made.id, **key())
        await sue.claim(made.id)
        assert (await sue.complete(made.id, wait=True, **key())).workflow.outcome == "yes"


def test_the_reference_names_what_there_is():
    page = (CHECKOUT / PYTHON).read_text()
    calls = re.findall(r"`(\w+)\((.*?)\)`", page[page.index("| To | Call |") : page.index("Each takes")])
    assert len(calls) > 30
    for name, arguments in calls:
        assert set(re.findall(r"\w+", arguments)) <= set(
            inspect.signature(getattr(Caller, name)).parameters
        ), name
    refusals = [
        name
        for name, each in vars(taskinbox.engine).items()
        if inspect.isclass(each) and issubclass(each, Refusal)
    ]
    options = list(inspect.signature(Engine).parameters)[1:]
    assert [name for name in (*refusals, *options) if f"`{name}`" not in page] == []


@pytest.mark.parametrize("package", ["engine", "graph", "server", "storage"])
def test_type_checkers_are_told_to_read_the_package(package):
    assert (files(f"taskinbox.{package}") / "py.typed").is_file()
