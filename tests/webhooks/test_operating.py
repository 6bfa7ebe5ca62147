import asyncio
import re
import subprocess
from datetime import timedelta

import pytest
from support.manual import blocks
from support.nodes import CHECKOUT, TASKINBOX, Node, environment
from support.waiting import until
from taskinbox.engine.webhooks import Ledger, Webhook
from taskinbox.server.faults import StartupError
from taskinbox.server.settings import read_settings
from taskinbox.server.webhook_settings import OPTIONS, read_webhooks

GOOD = {"A_B_URL": "https://example.com/hunter2", "A_B_SECRET": "whsec_" + "hunter22" * 4}


@pytest.fixture
def setting(monkeypatch):
    def with_variables(variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"TASKINBOX_WEBHOOK_{name}", value)

    return with_variables


def test_every_option_is_read_and_in_the_manual(setting):
    lists = {"A_B_TYPES": "TASK_CREATED, TASK_CLAIMED", "A_B_DEFINITIONS": "x", "A_B_TENANTS": "y,z"}
    rest = {"A_B_AUTHORIZATION": "Basic a", "A_B_TIMEOUT": "2s", "A_B_RETRIES": "1h", "A_B_CONCURRENCY": "3"}
    setting(GOOD | lists | rest | {"SERVICE_HOST": "127.0.0.1", "PORT_80_TCP": "tcp://127.0.0.1:80"})
    filters = ["TASK_CREATED", "TASK_CLAIMED"], ["x"], ["y", "z"]
    times = timedelta(seconds=2), [timedelta(hours=1)]
    assert read_webhooks() == [Webhook("a_b", *GOOD.values(), *filters, "Basic a", *times, 3)]
    with (CHECKOUT / "docs/settings.md").open() as page:
        assert re.findall(r"^\| `TASKINBOX_WEBHOOK_<NAME>_(\w+)`", page.read(), re.M) == [
            each.upper() for each in OPTIONS
        ]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"A_B_URL": "example.com/hunter2"}, "A_B_URL: must be an https://"),
        ({"A_B_URL": "https://me:hunter2@example.com"}, "with no password"),
        ({"A_B_URL": "https://example.com:hunter2"}, "A_B_URL: must be"),
        ({"A_B_SECRET": "whsec_hunter22"}, "A_B_SECRET: must be whsec_ and 24 or more bytes"),
        ({"A_B_SECRET": "hunter2!é" * 9}, "A_B_SECRET: must be whsec_"),
        ({"C_URL": "https://example.com"}, "C_SECRET: must be whsec_"),
        ({"A_B_TYPES": "TASK_SNOOZED"}, "A_B_TYPES: has 'TASK_SNOOZED', which is none of TASK_CREATED"),
        ({"A_B_TENANTS": ""}, "A_B_TENANTS: is empty"),
        ({"A_B_TENANTS": ","}, "A_B_TENANTS: must list at least one"),
        ({"A_B_TENANT": "acme"}, "A_B_TENANT is not a setting"),
        ({"URL": "https://example.com/hunter2"}, "WEBHOOK_URL is not a setting"),
        ({"A_B_AUTHORIZATION": "hunter2\r\nhost: x"}, "A_B_AUTHORIZATION: must be one line"),
        ({"A_B_RETRIES": "1s,5"}, "A_B_RETRIES: '5' is not a duration"),
        ({"A_B_CONCURRENCY": "0"}, "A_B_CONCURRENCY: must be from 1"),
    ],
)
def test_a_fault_names_its_variable_and_no_secret(setting, variables, message):
    setting(GOOD | variables)
    with pytest.raises(StartupError, match=re.escape(message)) as raised:
        read_settings()
    assert "hunter2" not in str(raised.value)


def test_the_manuals_settings_are_valid(monkeypatch):
    script = blocks("docs/webhooks.md", "sh")[0] + "env | grep ^TASKINBOX_WEBHOOK"
    for line in subprocess.check_output(["sh", "-ec", script], text=True).splitlines():
        monkeypatch.setenv(*line.split("=", 1))
    assert [each.name for each in read_webhooks()] == ["billing"]


async def test_a_server_delivers_across_a_kill_and_its_operator_mends_what_failed(
    engine, database_url, receiver, whole_job, reaches, clock
):
    async def taskinbox(*arguments, **settings):
        env = environment(database_url=database_url, **settings)
        options = {"env": env, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return (await asyncio.to_thread(subprocess.run, [*TASKINBOX, *arguments], **options)).stdout

    async def refuse(_):
        await killed.wait()
        return 503

    killed, receiver.answer = asyncio.Event(), refuse
    settings = {"webhook_billing_url": f"{receiver.url}/billing", "webhook_billing_secret": receiver.secret}
    with Node(database_url, webhook_billing_retries="10ms", **settings) as node:
        first, second = await whole_job(), await whole_job()
        await until(lambda: len(receiver.tried) == 2)
        node.kill()
        killed.set()
        await asyncio.to_thread(node.start)
        await clock.advance(minutes=1)
        await reaches(given_up=2)

        status, failed, purge, unknown, in_use = await asyncio.gather(
            taskinbox("webhooks", "status"),
            taskinbox("webhooks", "failed", "BILLING", "--limit", "1"),
            taskinbox("purge", "--older-than", "1s"),
            taskinbox("webhooks", "replay", "biling"),
            taskinbox("webhooks", "forget", "billing", **settings),
        )
        assert status == blocks("docs/webhooks.md", "text")[0]
        assert re.search(
            rf"^{first} +event_\w+_1 +WORKFLOW_STARTED +2 +never +HTTP 503\nThere are", failed, re.M
        )
        assert re.match("Deleted 0 ended workflows.\nKept 2 ", purge)
        assert unknown == "There is no webhook 'biling'. The database knows: billing.\n"
        assert "still in the settings" in in_use

        del receiver.answer
        await taskinbox("webhooks", "skip", "billing", "--workflow", first)
        assert "of 1 workflow are due" in await taskinbox("webhooks", "replay", "billing")
        await reaches()
    assert receiver.numbers() == {first: [2, 3, 4, 5], second: [1, 2, 3, 4, 5]}
    await taskinbox("webhooks", "forget", "billing")
    assert await Ledger(engine).status() == []
