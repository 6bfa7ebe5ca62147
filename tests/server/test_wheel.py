"""The package as a user gets it: built, and installed where the checkout cannot be seen."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from support.nodes import CHECKOUT, Node, environment

SHIPPED = ("engine", "graph", "migrations", "server", "storage")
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
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / file, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    subprocess.run(
        [*PIP, "wheel", "--no-deps", "--no-index", "--no-build-isolation", "."], cwd=source, check=True
    )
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


def test_the_installed_command_runs_the_demo(wheel, tmp_path):
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    python = home / "bin/python"
    subprocess.run([*PIP, "--python", python, "install", "--no-deps", "--no-index", wheel], check=True)
    # This lends it our libraries. Their own .pth files are not read, so the checkout stays out of sight.
    (next(home.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = "import taskinbox.server as s; print(s.__file__)"
    assert Path(subprocess.check_output([python, "-c", where], cwd=tmp_path, text=True)).is_relative_to(home)

    command = home / "bin/taskinbox"
    with Node(None, command=[command, "demo"], cwd=tmp_path, data_dir="demo") as node:
        secret = (tmp_path / "demo/demo-secret").read_text()
        mint = [command, "token", "newcomer", "--role", "finance"]
        token = subprocess.check_output(mint, env=environment(jwt_secret=secret), cwd=tmp_path, text=True)
        assert node.ask("{ inbox { totalCount } }", token.strip())["inbox"]["totalCount"] > 0
