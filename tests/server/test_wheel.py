"""The package as a user gets it: built, and installed where the checkout cannot be seen."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from support.nodes import CHECKOUT, EXAMPLES, Node, environment, token

SHIPPED = ("engine", "graph", "migrations", "server", "storage")
DESCRIPTIONS = ("pyproject.toml", "README.md")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, since building leaves files behind that would hide an omission the next time."""
    copy = tmp_path_factory.mktemp("source")
    for folder in (*SHIPPED, "examples"):
        shutil.copytree(
            CHECKOUT / folder,
            copy / folder,
            ignore=shutil.ignore_patterns("__pycache__", "node_modules", ".*"),
        )
    for file in DESCRIPTIONS:
        shutil.copy(CHECKOUT / file, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    subprocess.run([*PIP, "wheel", *OFFLINE, "."], cwd=source, check=True)
    return next(source.glob("*.whl"))


def test_every_file_of_the_package_is_in_the_wheel(source, wheel):
    wanted = {
        f"taskinbox/{file.relative_to(source)}"
        for folder in SHIPPED
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert wanted - set(archive.namelist()) == set()


def install(requirement, folder):
    """Gives the command, in a new environment."""
    home = folder / "venv"
    venv.create(home, symlinks=True)
    python = home / "bin/python"
    # This lends it our libraries. Their own .pth files are not read, so the checkout stays out of sight.
    (next(home.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    subprocess.run(
        [*PIP, "--python", python, "install", "--ignore-installed", *OFFLINE, requirement], check=True
    )
    where = "import taskinbox.server as s; print(s.__file__)"
    assert Path(subprocess.check_output([python, "-c", where], cwd=folder, text=True)).is_relative_to(home)
    return home / "bin/taskinbox"


def test_from_a_wheel_it_runs_the_demo_on_a_private_database(wheel, tmp_path):
    command = install(wheel, tmp_path)
    with Node(None, command=[command, "demo"], cwd=tmp_path, data_dir="demo") as node:
        secret = (tmp_path / "demo/demo-secret").read_text()
        mint = [command, "token", "newcomer", "--role", "finance"]
        minted = subprocess.check_output(mint, env=environment(jwt_secret=secret), cwd=tmp_path, text=True)
        assert node.ask("{ inbox { totalCount } }", minted.strip())["inbox"]["totalCount"] > 0
        assert node.http.get("/").headers["content-type"].startswith("text/html")


def test_from_a_git_url_it_migrates_publishes_and_serves_a_named_database(
    source, empty_database_url, tmp_path
):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", *SHIPPED, "examples", *DESCRIPTIONS], ["commit", "-qm", "All"]):
        subprocess.run([*git, *arguments], cwd=source, check=True)
    command = install(f"git+{source.as_uri()}", tmp_path)
    for arguments in (["check", EXAMPLES], ["migrate"], ["publish", EXAMPLES / "expense.yaml"]):
        subprocess.run(
            [command, *arguments], env=environment(database_url=empty_database_url), cwd=tmp_path, check=True
        )
    with Node(empty_database_url, command=[command, "serve"], cwd=tmp_path) as node:
        found = node.ask(
            '{ definition(key: "expense") { version } }', token(permissions=["definitions:read"])
        )
        assert found == {"definition": {"version": 1}}
