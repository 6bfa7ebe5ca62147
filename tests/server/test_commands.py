import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support.nodes import EXAMPLES, SECRET, TASKINBOX, Node, environment, token
from taskinbox.engine import Engine, Identity
from taskinbox.engine.definitions import read_folder
from taskinbox.server.settings import Settings
from taskinbox.server.tokens import TokenVerifier

EXPENSE = EXAMPLES / "expense.yaml"
DEFINITION = '{ definition(key: "expense") { version } }'


def refused(result, message):
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr


def test_help_loads_none_of_the_heavy_libraries():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *TASKINBOX[1:], "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "serve" in run.stdout
    assert not re.search(r"\| +(sqlalchemy|strawberry|pydantic|uvicorn)$", run.stderr, re.M)


async def test_token_prints_one_that_the_server_accepts(taskinbox):
    arguments = (
        "token zoë --tenant acme --role a --role b --queue q --permission tasks:manage --expires-in 2d"
    )
    printed = taskinbox(*arguments.split(), jwt_secret=SECRET, jwt_issuer="us").stdout
    credentials = await TokenVerifier(Settings(jwt_secret=SECRET, jwt_issuer="us")).verify(printed.strip())
    assert credentials.identity == Identity("zoë", "acme", ["a", "b"], ["q"], ["tasks:manage"])


def test_token_says_what_it_lacks(taskinbox):
    refused(taskinbox("token", "ann"), "TASKINBOX_JWT_SECRET")
    refused(taskinbox("token", " ", jwt_secret=SECRET), "blank")
    refused(taskinbox("token", "ann", "--expires-in", "60", jwt_secret=SECRET), "not a duration")


def test_token_warns_of_what_would_grant_nothing(taskinbox):
    def warnings(*options):
        result = taskinbox("token", "ann", *options, jwt_secret=SECRET)
        assert result.stdout.count(".") == 2
        return result.stderr

    assert "workflow:start is none of" in warnings("--permission", "workflow:start")
    assert "a,b is taken as one name" in warnings("--role", "a,b")
    assert warnings("--permission", "workflows:start tasks:manage", "--role", "a") == ""


@pytest.mark.parametrize("command", ["migrate", "demo"])
def test_a_data_folder_that_cannot_be_made_is_explained(taskinbox, tmp_path, command):
    (tmp_path / "file").touch()
    refused(taskinbox(command, data_dir=tmp_path / "file/data"), "Name another folder in TASKINBOX_DATA_DIR")


def test_check_reports_every_file_and_needs_no_database(taskinbox, tmp_path):
    assert "expense version 1 is valid" in taskinbox("check", EXAMPLES).stdout
    for name in ("one.yaml", "[two].yaml"):
        (tmp_path / name).write_text(EXPENSE.read_text().replace("otherwise: review", "otherwise: reveiw"))
    result = taskinbox("check", tmp_path / "one.yaml", EXPENSE, tmp_path / "[two].yaml")
    refused(result, "one.yaml: Line 32")
    refused(result, "[two].yaml: Line 32")
    assert not (tmp_path / "data").exists()


def test_serve_says_what_is_missing_before_it_makes_a_database(taskinbox, tmp_path, monkeypatch):
    refused(taskinbox("serve"), "TASKINBOX_JWT_SECRET")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("shop_flows.py").write_text("wrong = [1]")
    Path("shop_needs.py").write_text("import shop_payments")
    for option, value, message in [
        ("--definitions", "nowhere", "nowhere: No such file"),
        ("--definitions", ".", "no .yaml"),
        ("--app", "shop_flows.py", "module:attribute"),
        ("--app", "shop_absent:flows", "shop_absent was not found"),
        ("--app", "shop_needs:flows", "shop_payments was not found"),
        ("--app", "shop_flows:flows", "no attribute flows"),
        ("--app", "shop_flows:wrong", "found int"),
    ]:
        refused(taskinbox("serve", option, value, jwt_secret=SECRET), message)
    assert not (tmp_path / "data").exists()


def test_serve_refuses_a_database_until_it_is_migrated(taskinbox, cluster, empty_database_url):
    settings = {"database_url": empty_database_url, "jwt_secret": SECRET}
    refused(taskinbox("serve", "--port", 0, **settings), "taskinbox migrate")
    name = urlsplit(empty_database_url).path[1:]
    strict = f"ALTER DATABASE {name} SET default_transaction_isolation = serializable"
    subprocess.run([cluster.programs.folder / "psql", "-qc", strict, empty_database_url], check=True)
    racing = [subprocess.Popen([*TASKINBOX, "migrate"], env=environment(**settings)) for _ in range(2)]
    assert [process.wait(60) for process in racing] == [0, 0]
    assert taskinbox("publish", EXPENSE, **settings).exit_code == 0


def test_a_database_that_cannot_be_used_gives_the_reason_and_not_the_password(taskinbox, cluster, tmp_path):
    for url, reason in [
        (cluster.url("absent"), 'database "absent" does not exist'),
        (f"postgres://me:hunter2@/inbox?host={tmp_path}", "No such file"),
        ("postgres://me:hunter2/x@127.0.0.1:1/inbox", "percent-encoded"),
        ("postgres://me:hunter2@127.0.0.1:port/inbox", "percent-encoded"),
    ]:
        result = taskinbox("migrate", database_url=url)
        refused(result, reason)
        assert "hunter2" not in result.stderr


def test_a_changed_version_is_refused_by_publish_and_by_serve(taskinbox, database_url, tmp_path):
    settings = {"database_url": database_url, "jwt_secret": SECRET}
    for _ in range(2):
        assert "published for every tenant" in taskinbox("publish", EXPENSE, **settings).stdout
    (tmp_path / "expense.yaml").write_text(EXPENSE.read_text().replace("5000", "6000"))
    refused(taskinbox("publish", tmp_path / "expense.yaml", **settings), "expense")
    refused(taskinbox("serve", "--port", 0, "--definitions", tmp_path, **settings), "expense")


def test_check_refuses_two_files_that_differ_in_one_version(taskinbox, tmp_path):
    (tmp_path / "copy.yaml").write_text(EXPENSE.read_text().replace("5000", "6000"))
    for other in (tmp_path, tmp_path / "copy.yaml"):
        refused(taskinbox("check", EXPENSE, other), f"is also in {EXPENSE}, and differs there")


def test_commands_share_the_private_database_with_a_node_and_it_outlasts_a_kill(taskinbox, tmp_path):
    acme, other = (token(tenant=tenant, permissions=["definitions:read"]) for tenant in ("acme", "other"))
    assert taskinbox("migrate").exit_code == 0
    with Node(None, data_dir=tmp_path / "data") as node:
        assert taskinbox("publish", EXPENSE, "--tenant", "acme").exit_code == 0
        refused(taskinbox("serve", "--port", node.port, jwt_secret=SECRET), "--port")
        node.restart()
        assert node.ask(DEFINITION, acme) == {"definition": {"version": 1}}
        assert node.ask(DEFINITION, other) == {"definition": None}
        assert node.stop() == 0
    assert not (tmp_path / "data/postgres/postmaster.pid").exists()


@pytest.fixture
async def two_ended_and_one_running(database_url):
    async with Engine(database_url, definitions=read_folder(EXAMPLES)) as engine:
        ann = engine.acting_as(Identity("ann", permissions=["workflows:start"]))
        payload = {"amount": 5, "purpose": "Tea"}
        started = [await ann.start("expense", payload, idempotency_key=str(n)) for n in range(3)]
        for workflow in started[:2]:
            await ann.cancel(workflow.id)
        await engine.await_idle()


def test_purge_deletes_only_what_ended_long_enough_ago(taskinbox, database_url, two_ended_and_one_running):
    def purge(*options):
        return taskinbox("purge", "--older-than", *options, database_url=database_url).stdout

    assert purge("1d") == "Deleted 0 ended workflows.\n"
    assert purge("0s", "--dry-run") == "Would delete 2 ended workflows.\n"
    assert purge("0s") == "Deleted 2 ended workflows.\n"
    assert purge("0s") == "Deleted 0 ended workflows.\n"
    refused(taskinbox("purge", database_url=database_url), "--older-than")


def test_purge_reports_each_batch(taskinbox, database_url, two_ended_and_one_running, monkeypatch):
    monkeypatch.setattr("taskinbox.engine.engine.PURGE_BATCH", 1)
    monkeypatch.setattr("taskinbox.server.maintenance.REPORT_EVERY", 1)
    result = taskinbox("purge", "--older-than", "0s", database_url=database_url)
    assert result.stderr.splitlines() == ["Deleted 1 so far", "Deleted 2 so far"]
