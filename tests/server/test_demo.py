import json
import re
import signal
import subprocess

from support.nodes import CHECKOUT, Node, bearer, token

EVERYTHING = "{ tasks(first: 200) { nodes { id version status } } savedViews { id } }"
FORMATS = """{
  __type(name: "FieldFormat") { enumValues { name } }
  definitions(first: 10) { nodes { startForm { fields { format } } } }
  inbox(first: 20) { nodes { decisions { form { fields { format } } } } }
}"""


def test_a_newcomer_gets_tasks_tokens_and_a_query_and_keeps_them(tmp_path):
    # The URL is where a real deployment's would be. The demo must not go there.
    elsewhere = f"postgres://nobody@/production?host={tmp_path}"
    with Node(elsewhere, command=[CHECKOUT / "scripts/demo"], data_dir=tmp_path / "demo") as node:
        [linked] = re.findall(rf"^{node.url}/#token=(\S+)$", node.output, re.M)
        [paste] = re.findall(r"^curl .*?'$", node.output, re.M | re.S)
        answer = json.loads(subprocess.check_output(["bash", "-c", f"{paste} --silent --noproxy '*'"]))
        assert answer["data"]["inbox"]["totalCount"] > 5

        for headers in ({}, bearer(token())):
            assert node.http.get("/demo/identities", headers=headers).status_code == 401
        people = node.http.get("/demo/identities", headers=bearer(linked)).json()
        assert len(people) > 3
        for person in people:
            seen = node.ask("{ viewer { user } inbox { totalCount } }", person["token"])
            assert (seen["viewer"]["user"], bool(person["description"])) == (person["name"], True)
            assert seen["inbox"]["totalCount"] > 0, person["name"]

        forms = node.ask(FORMATS, people[0]["token"])
        shown = set(re.findall(r'"format": "(\w+)"', json.dumps(forms)))
        assert shown == {format["name"] for format in forms["__type"]["enumValues"]}

        before = node.ask(EVERYTHING, people[-1]["token"])
        node.process.send_signal(signal.SIGINT)
        assert node.process.wait(60) == 0
        assert not (tmp_path / "demo/postgres/postmaster.pid").exists()

        # As if the first run had been interrupted at the very end of seeding.
        (tmp_path / "demo/demo-seeded").unlink()
        node.start()
        assert node.ask(EVERYTHING, people[-1]["token"]) == before
        assert "Traceback" not in node.output
    assert (tmp_path / "demo/demo-secret").stat().st_mode & 0o077 == 0


def test_the_demo_keeps_out_of_a_real_data_folder(taskinbox, tmp_path):
    (tmp_path / "data/postgres").mkdir(parents=True)
    result = taskinbox("demo")
    assert (result.exit_code, "not the demo's" in result.stderr) == (1, True)
