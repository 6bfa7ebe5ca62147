import re

import pytest
from playwright.sync_api import expect
from support.loopback import http_server
from support.manual import blocks
from support.nodes import TASKINBOX, Node
from web.office import Window

SHORT_LIFE_SECONDS = 2


class Host:
    """The manual's host application, on an origin of its own. The last of its `tokens` is used again."""

    def __init__(self):
        self.page, self.tokens = "", []

    def __call__(self, path, _):
        if path != "/inbox-token":
            return 200, self.page.encode()
        make_token = self.tokens.pop(0) if len(self.tokens) > 1 else self.tokens[0]
        return 200, make_token().encode()


@pytest.fixture(scope="module")
def hosts():
    """The application, an origin at which it is allowed, and one at which it isn't."""
    host = Host()
    with http_server(host) as allowed, http_server(host) as other:
        yield host, allowed, other


@pytest.fixture(scope="module")
def node(new_database, hosts):
    host, allowed, _ = hosts
    with new_database() as url, Node(url, allowed_origins=allowed) as running:
        [example] = blocks("docs/web-inbox.md", "html")
        host.page = "<!doctype html>" + example.replace("https://tasks.example.com", running.url)
        yield running


def test_a_token_leaves_the_address_and_lasts_until_signing_out(office, new_page):
    task = office.task("Linked")
    ann, fetched = Window(new_page()), []
    ann.page.on("request", lambda request: fetched.append(request.url))
    ann.page.goto(f"{office.node.url}/#token={office.token('ann')}&open={task}")
    expect(ann.heading).to_have_text("Linked")
    assert ann.page.url == f"{office.node.url}/#open={task}"
    ann.page.reload()
    expect(ann.heading).to_have_text("Linked")
    assert [url for url in fetched if not url.startswith(office.node.url) or "demo" in url] == []

    ann.click("Sign out")
    expect(ann.field("Access token")).to_be_focused()
    assert ann.page.evaluate("sessionStorage.length + localStorage.length") == 0
    assert ann.accessibility_faults() == []


def test_a_pasted_token_is_checked_and_a_new_one_carries_on_where_it_ended(office, new_page):
    office.task("Slow")
    ann = Window(new_page())
    ann.page.goto(office.node.url)
    for bad in ("nonsense", "jéton"):
        ann.field("Access token").fill(bad)
        ann.click("Sign in")
        expect(ann.dialog.get_by_role("alert")).to_contain_text("token")
    ann.field("Access token").fill(f"Bearer {office.token('ann')}")
    ann.click("Sign in")
    ann.open("Slow")
    ann.field("Comment").fill("Half a thought")
    ann.page.evaluate(
        "token => location.hash += `&token=${token}`", office.token("ann", seconds=SHORT_LIFE_SECONDS)
    )
    expect(ann.dialog).to_contain_text("Your session has ended.")
    office.task("Meanwhile")
    ann.field("Access token").fill(office.token("ann"))
    ann.click("Sign in")
    expect(ann.titles).to_have_text(["Slow", "Meanwhile"])
    expect(ann.field("Comment")).to_have_value("Half a thought")


def test_a_host_application_gives_tokens_renews_them_and_changes_the_person(office, new_page, hosts):
    host, allowed, _ = hosts

    def renew():
        office.task("After renewal", idempotencyKey="once")
        return office.token("ann")

    host.tokens = [lambda: office.token("ann", seconds=SHORT_LIFE_SECONDS), renew]
    page = new_page(viewport={"width": 1400, "height": 900})
    page.goto(allowed)
    framed = Window(page, page.frame_locator("iframe"))
    framed.open("After renewal")
    framed.field("Comment").fill("Begun by ann")
    assert page.frames[1].evaluate("sessionStorage.length") == 0

    host.tokens = [lambda: office.token("bob")]
    page.evaluate("sendToken()")
    expect(framed.sidebar.locator(".account-name")).to_have_text("bob")
    framed.open("After renewal")
    expect(framed.field("Comment")).to_have_value("")


def test_no_other_site_can_frame_the_page_or_hand_it_a_token(office, browser, hosts):
    _, _, other = hosts
    with browser.new_context() as context:
        page = context.new_page()
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.goto(other)
        with page.expect_popup() as opening:
            page.evaluate("url => { window.opened = open(url) }", office.node.url)
        popup, bearers = Window(opening.value), []
        expect(popup.field("Access token")).to_be_visible()
        popup.page.on("request", lambda request: bearers.append(request.headers.get("authorization")))
        planted, own = office.token("mallory"), office.token("ann")
        page.evaluate("token => opened.postMessage({type: 'taskinbox:token', token}, '*')", planted)
        popup.field("Access token").fill(own)
        popup.click("Sign in")
        expect(popup.sidebar.locator(".account-name")).to_have_text("ann")
        assert set(bearers) - {None} == {f"Bearer {own}"}


def test_only_the_demo_switches_between_people(node, new_page, tmp_path):
    for path in ("/demo/identities", "/demo/identity-switch.js", "/%2e%2e/demo/identity-switch.js"):
        assert node.http.get(path).status_code == 404
    assert "demo" not in node.http.get("/").text

    with Node(None, command=[*TASKINBOX, "demo"], data_dir=tmp_path / "demo") as demo:
        visitor = Window(new_page())
        visitor.page.goto(re.search(r"^http\S+#token=\S+$", demo.output, re.M)[0])
        visitor.open("Flights to")
        assert visitor.accessibility_faults() == []
        visitor.click("Switch person (demo)")
        visitor.dialog.get_by_role("button", name="erin").click()
        visitor.open("Sign: Halden Logistics")
        expect(visitor.pane).to_contain_text("Liability is not capped")
