"""Runs the examples in the README and on the pages about authentication, settings and deploying."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from support.manual import blocks
from support.nodes import CHECKOUT, EXAMPLES, Node, environment, token


def shell(script):
    return ["bash", "-ec", f'PATH="$0:$PATH"; export no_proxy="*"\n{script}', Path(sys.executable).parent]


def test_the_first_token(tmp_path):
    script = "trap 'kill $!; wait' EXIT\n" + blocks("docs/authentication.md", "sh")[0]
    node = Node(None, command=shell(script), jwt_secret=None, data_dir=tmp_path)
    try:
        node.launch()
        assert node.process.wait(60) == 0
        assert blocks("docs/authentication.md", "json")[0].strip() in node.output
    finally:
        node.close()


def test_the_readme_serves_the_examples(empty_database_url):
    install, settings, *commands = blocks("README.md", "sh")[1].splitlines()
    # Installing has its own tests, and the node is given the two settings.
    assert install == "pip install ."
    assert re.findall(r"TASKINBOX_(\w+)=", settings) == ["DATABASE_URL", "JWT_SECRET"]
    script = "\n".join(commands).replace("taskinbox serve", "exec taskinbox serve")
    with Node(empty_database_url, command=shell(script), cwd=CHECKOUT) as node:
        found = node.ask("{ definitions { nodes { key } } }", token(permissions=["definitions:read"]))
    assert found["definitions"]["nodes"] == [{"key": "contract"}, {"key": "expense"}]


def test_the_settings_are_valid():
    script = f"{blocks('docs/settings.md', 'sh')[0]}taskinbox check examples"
    assert b"is valid" in subprocess.check_output(shell(script), cwd=CHECKOUT, env=environment())


def test_deploying_and_purging(empty_database_url, tmp_path):
    deploy, purge = blocks("docs/deploying.md", "sh")
    (tmp_path / "definitions").mkdir()
    shutil.copy(EXAMPLES / "expense.yaml", tmp_path / "definitions")
    command = shell(deploy.replace("taskinbox serve", "exec taskinbox serve"))
    with Node(empty_database_url, command=command, cwd=tmp_path) as node:
        reader = token(permissions=["definitions:read"])
        assert node.ask('{ definition(key: "expense") { version } }', reader) == {
            "definition": {"version": 1}
        }
        printed = subprocess.check_output(shell(purge), env=environment(database_url=empty_database_url))
        assert printed == b"Would delete 0 ended workflows.\nDeleted 0 ended workflows.\n"
