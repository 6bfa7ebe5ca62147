"""One server for each test file, a tenant for each test, and the React example built and served beside it."""

import shutil
import uuid
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from clients.colleague import Colleague
from clients.react_inbox import Window
from support import nodes
from support.nodes import CHECKOUT, EXAMPLES, Node, free_port
from support.npm import REACT_INBOX, node_modules, run


@pytest.fixture(scope="module")
def node(new_database):
    app = "form_definitions:definitions"
    with (
        new_database() as url,
        Node(url, definitions=EXAMPLES, app=app, cwd=Path(__file__).parent) as running,
    ):
        yield running


@pytest.fixture
def token():
    """Makes tokens in this test's own tenant."""
    return partial(nodes.token, tenant=uuid.uuid4().hex, permissions=["workflows:start"])


@pytest.fixture
def bob(node, token):
    return Colleague(node, token("bob", roles=["finance"], permissions=["workflows:start", "tasks:manage"]))


@pytest.fixture(scope="session")
def built_app(tmp_path_factory):
    """A copy outside the checkout, as a user would make. Building generates its types and checks them."""
    folder = tmp_path_factory.mktemp("copy") / REACT_INBOX.name
    shutil.copytree(
        REACT_INBOX, folder, ignore=shutil.ignore_patterns("node_modules", "dist", "generated.ts")
    )
    (folder.parent / "node_modules").symlink_to(node_modules())
    run("npm", "run", "build", cwd=folder, TASKINBOX_SCHEMA=str(CHECKOUT / "schema.graphql"))
    return folder


@pytest.fixture(scope="module")
def site(built_app, node):
    port = free_port()
    command = [node_modules() / ".bin/vite", "preview", "--host=127.0.0.1", f"--port={port}", "--strictPort"]
    with Node(None, command=command, cwd=built_app, port=port, url=node.url) as vite:
        yield vite.url


@pytest.fixture
def window(browser, site):
    """`window(token)` opens the example. It must end without an exception or a complaint in its console."""
    opened = []
    with ExitStack() as stack:

        def open_window(token):
            context = stack.enter_context(browser.new_context(base_url=site, timezone_id="Europe/Berlin"))
            opened.append(Window(context.new_page(), token))
            return opened[-1]

        yield open_window
    assert [complaint for each in opened for complaint in each.complaints] == []
