"""One server and one browser for each test file, and a tenant for each test."""

from contextlib import ExitStack

import pytest
from support.nodes import EXAMPLES, Node
from web.office import Office, Window


@pytest.fixture(scope="module")
def node(new_database):
    with new_database() as url, Node(url, definitions=EXAMPLES) as running:
        yield running


@pytest.fixture
def office(node):
    return Office(node)


@pytest.fixture
def new_page(browser):
    """No page may end with an exception, or with something that its security policy refused."""
    faults = []

    def note(message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            faults.append(message.text)

    def open_page(**options):
        context = stack.enter_context(browser.new_context(**{"locale": "en-GB", **options}))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", note)
        return page

    with ExitStack() as stack:
        yield open_page
    assert faults == []


@pytest.fixture
def window(new_page, office):
    """`window("ann")` is the inbox, signed in. Keyword arguments describe the device."""

    def open_window(user, **options):
        page = new_page(**options)
        page.goto(f"{office.node.url}/#token={office.token(user)}")
        opened = Window(page)
        opened.list.get_by_role("heading").wait_for()
        return opened

    return open_window
