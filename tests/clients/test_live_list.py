"""The React example's list stays equal to the server's, whatever comes between them."""

import json

import pytest
from playwright.sync_api import expect

PAGE = 20


@pytest.fixture
def ann(token):
    return lambda **claims: token("ann", **{"roles": ["finance"], **claims})


def expect_list(window, titles):
    expect(window.titles).to_have_text(titles)
    expect(window.connection).to_have_text("Live")


class Traffic:
    """The lists that a window asks for, and the cursors that it is given and subscribes from."""

    def __init__(self, window):
        self.lists, self.given, self.resumed = [], [], []
        window.page.on("request", self._requested)
        window.page.on("websocket", self._watch)
        window.page.reload()

    def _requested(self, request):
        if "query Inbox" in (request.post_data or ""):
            self.lists.append(request)

    def _watch(self, socket):
        socket.on("framesent", lambda text: self._sent(json.loads(text).get("payload", {})))
        socket.on("framereceived", lambda text: self._received(json.loads(text).get("payload", {})))

    def _sent(self, payload):
        if payload.get("operationName") == "InboxChanged":
            self.resumed.append(payload["variables"]["after"])

    def _received(self, payload):
        if change := payload.get("data", {}).get("inboxChanged"):
            self.given.append(change["cursor"])


def test_a_colleagues_work_moves_the_rows(window, ann, bob):
    markup = "<img src=x onerror=alert(1)>"
    bob.create("First")
    bob.create("Second")
    inbox = window(ann())
    inbox.open_task("First", "done")

    bob.act("taskClaim", "First")
    expect_list(inbox, ["Second"])
    expect(inbox.pane.get_by_role("status")).to_have_text("Claimed by bob")
    expect(inbox.pane.locator("form > button")).to_be_disabled()

    bob.create(markup, priority=90)
    bob.act("taskUnclaim", "First")
    expect_list(inbox, [markup, "First", "Second"])
    expect(inbox.page.get_by_role("heading", level=1)).to_have_text("Inbox (3)")

    inbox.pane.get_by_role("button", name="Claim").click()
    expect(inbox.page.get_by_role("button", name="First")).to_contain_text("yours")
    bob.act("taskUpdate", "Second", priority=99)
    expect_list(inbox, ["Second", markup, "First"])


def test_pages_and_changes_fit_together(window, ann, bob):
    titles = [f"Task {number:02}" for number in range(PAGE + 4)]
    for title in titles:
        bob.create(title)
    inbox = window(ann())
    expect_list(inbox, titles[:PAGE])

    # One leaves the loaded page, one enters it, and the task that ends it goes.
    sunk, risen, last, taken = titles[0], titles[-1], titles[PAGE - 1], titles[PAGE]
    bob.act("taskUpdate", sunk, priority=1)
    bob.act("taskUpdate", risen, priority=99)
    bob.act("taskClaim", last)
    expect_list(inbox, [risen, *titles[1 : PAGE - 1]])

    # The next page is read, then one of its tasks is claimed, and only then does the page arrive.
    def delay(route):
        response = route.fetch()
        bob.act("taskClaim", taken)
        expect(inbox.page.get_by_role("heading", level=1)).to_have_text(f"Inbox ({len(titles) - 2})")
        route.fulfill(response=response)

    inbox.page.route("/graphql", delay, times=1)
    inbox.page.get_by_role("button", name="Show more").click()
    expect_list(inbox, [risen, *titles[1 : PAGE - 1], *titles[PAGE + 1 : -1], sunk])
    expect(inbox.page.get_by_role("button", name="Show more")).to_have_count(0)


def test_after_a_restart_it_goes_on_from_the_last_cursor(window, node, ann, bob):
    inbox = window(ann())
    traffic = Traffic(inbox)
    expect_list(inbox, [])
    bob.create("Before")
    bob.create("Taken")
    inbox.open_task("Taken", "done")
    last, lists = traffic.given[-1], len(traffic.lists)

    # The window stays away until there is something that it has missed.
    inbox.page.context.set_offline(True)
    node.restart()
    expect(inbox.connection).to_have_text("Connecting…")
    bob.act("taskClaim", "Taken")
    bob.create("Meanwhile")
    inbox.page.context.set_offline(False)

    expect_list(inbox, ["Before", "Meanwhile"])
    expect(inbox.pane.get_by_role("status")).to_have_text("Claimed by bob")
    assert traffic.resumed[0] != traffic.resumed[-1] == last
    assert len(traffic.lists) == lists


def test_an_expired_token_is_replaced_and_new_roles_take_effect(window, ann, bob):
    bob.create("Invoice")
    bob.create("Contract", role="legal")
    inbox = window(ann())
    expect_list(inbox, ["Invoice"])

    # Made when the page asks for it, so that a slow start cannot use it up.
    inbox.page.route("/token", lambda route: route.fulfill(body=ann(seconds=4)), times=1)
    inbox.token = ann(roles=["legal"])
    inbox.page.reload()
    expect_list(inbox, ["Invoice"])
    expect_list(inbox, ["Contract"])

    bob.create("Lease", role="legal")
    inbox.open_task("Contract", "done")
    inbox.accepted()
    expect_list(inbox, ["Lease"])


def test_a_request_that_is_refused_for_its_token_is_sent_again(window, ann, bob):
    bob.create("Invoice")
    inbox = window(ann())
    inbox.open_task("Invoice", "done")

    def expired(route):
        route.continue_(headers={**route.request.headers, "authorization": f"Bearer {ann(seconds=-1)}"})

    inbox.page.route("/graphql", expired, times=1)
    with inbox.page.expect_request("/token"):
        inbox.press_submit()
    expect(inbox.pane.get_by_role("status")).to_have_text("COMPLETED")
