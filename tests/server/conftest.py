import os
import signal

import pytest
from support.nodes import environment
from taskinbox.server.cli import app
from typer.testing import CliRunner


@pytest.fixture(autouse=True)
def no_settings_of_the_developer(monkeypatch):
    for name in list(os.environ):
        if name.startswith("TASKINBOX_") and not name.startswith("TASKINBOX_TEST_"):
            monkeypatch.delenv(name)


@pytest.fixture
def taskinbox(tmp_path):
    """Runs the command in this process, which saves a second each time. Keywords are settings."""

    def run(*arguments, **settings):
        env = environment(**{"data_dir": tmp_path / "data", **settings})
        return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)

    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)
