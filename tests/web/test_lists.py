from playwright.sync_api import expect
from web.office import Window


def test_a_long_list_pages_and_keeps_changes_beyond_its_end_for_later(office, window):
    titles = [f"Task {number:02}" for number in range(55)]
    ids = [office.task(title) for title in titles]
    ann = window("ann")
    expect(ann.titles).to_have_text(titles[:50])
    office.task("Last", priority=1)
    office.do("boss", "taskUpdate", id=ids[0], priority=2)
    office.do("boss", "taskUpdate", id=ids[54], priority=99)
    expect(ann.titles).to_have_text([titles[54], *titles[1:50]])

    # This page is read before bob's claim, and arrives after the news of it.
    def answer_late(route):
        early = route.fetch()
        office.do("bob", "taskClaim", id=ids[52])
        office.do("bob", "taskClaim", id=ids[1])
        expect(ann.row(titles[1])).to_have_count(0)
        route.fulfill(response=early)

    ann.page.route("**/graphql", answer_late, times=1)
    ann.click("Show more")
    expect(ann.titles).to_have_text([titles[54], *titles[2:52], titles[53], titles[0], "Last"])
    expect(ann.list.get_by_role("button", name="Show more")).to_have_count(0)


def test_search_order_and_filters_become_a_shared_live_view(office, window):
    office.task("Pay the printer", priority=90)
    office.task("Pay the florist", priority=70)
    office.task("Pay the baker", priority=10)
    office.task("Call the bank", priority=95)
    ann = window("ann")
    ann.field("Search").fill("pay")
    ann.field("Order").select_option("Newest")
    expect(ann.titles).to_have_text(["Pay the baker", "Pay the florist", "Pay the printer"])
    ann.click("Filter")
    ann.dialog.get_by_label("Priority").select_option("At least high")
    ann.dialog.get_by_label("Task (4)").check()
    ann.click("Apply")
    expect(ann.titles).to_have_text(["Pay the florist", "Pay the printer"])
    ann.click("Save view")
    ann.field("Name").fill("Payments")
    ann.field("Share with").select_option("finance")
    ann.click("Save")
    expect(ann.list.get_by_role("heading")).to_have_text("Payments")

    bob = window("bob")
    bob.go("Payments")
    office.task("Pay the rent", priority=10)
    office.task("Pay the tax", priority=60)
    expect(bob.titles).to_have_text(["Pay the tax", "Pay the florist", "Pay the printer"])
    expect(bob.count("Payments")).to_have_text("3")
    expect(bob.list.get_by_role("button", name="Delete view")).to_have_count(0)

    ann.click("Delete view")
    ann.click("Delete")
    expect(ann.sidebar).not_to_contain_text("Payments")
    expect(ann.titles).to_have_count(6)


def test_several_tasks_are_claimed_at_once(office, window):
    *_, third = [office.task(title) for title in ("One", "Two", "Three")]
    office.task("Four")
    ann = window("ann")
    expect(ann.titles).to_have_count(4)
    ann.press("j", "x", "j", "x")
    ann.field("Select Three").check()
    expect(ann.list).to_contain_text("3 selected")

    def claim_first(route):
        office.do("bob", "taskClaim", id=third)
        route.continue_()

    expect(ann.heading).to_have_text("Two")
    ann.page.route("**/graphql", claim_first, times=1)
    ann.press("c")
    expect(ann.toast).to_have_text("You claimed 2 tasks. 1 task had been taken or closed in the meantime.")
    ann.go("Claimed by me")
    expect(ann.titles).to_have_text(["One", "Two"])
    ann.click("Take next")
    expect(ann.toast).to_have_text("There is no unclaimed task in this list.")


def test_a_list_resumes_from_its_last_change_without_asking_again(office, new_page):
    gone = office.task("Gone")
    ann, sockets, blocked = Window(new_page()), [], []

    def relay(socket):
        if blocked:
            socket.close()
        else:
            sockets.append(socket)
            socket.connect_to_server()

    ann.page.route_web_socket("**/graphql", relay)
    ann.page.goto(f"{office.node.url}/#token={office.token('ann')}")
    expect(ann.count("Inbox")).to_have_text("1")
    office.task("Seen")
    expect(ann.titles).to_have_text(["Gone", "Seen"])

    asked = []
    ann.page.on("request", lambda request: asked.append(request.post_data))
    blocked.append(True)
    sockets[-1].close()
    expect(ann.offline).to_be_visible()
    office.task("Missed")
    office.do("bob", "taskClaim", id=gone)
    blocked.clear()
    expect(ann.titles).to_have_text(["Seen", "Missed"])
    expect(ann.offline).to_be_hidden()
    assert [body for body in asked if "liveCursor" in (body or "")] == []


def test_a_token_with_other_roles_brings_their_tasks(office, window):
    office.task("For finance")
    office.task("For legal", assign={"roles": ["legal"]})
    ann = window("ann")
    expect(ann.titles).to_have_text(["For finance"])
    ann.page.goto(f"{office.node.url}/#token={office.token('ann', roles=['legal'])}")
    expect(ann.titles).to_have_text(["For legal"])
    expect(ann.count("Legal")).to_have_text("1")


def test_earlier_activity_is_loaded_on_request(office, window):
    task = office.task("Chatty")
    remarks = [f"Remark {number}" for number in range(53)]
    for remark in remarks:
        office.do("bob", "taskComment", id=task, body=remark)
    ann = window("ann")
    ann.open("Chatty")
    expect(ann.pane.locator(".comment-body")).to_have_text(remarks[3:])
    ann.click("Show earlier activity")
    office.do("bob", "taskComment", id=task, body="Newest")
    expect(ann.pane.locator(".comment-body")).to_have_text([*remarks, "Newest"])
    expect(ann.pane.locator(".timeline li").first).to_contain_text("Opened for finance")


def test_a_list_shows_that_it_is_loading_until_its_answer_comes(office, window):
    office.task("Only")
    ann, held = window("ann"), []
    expect(ann.titles).to_have_text(["Only"])
    ann.page.route("**/graphql", lambda route: held.append(route))
    with ann.page.expect_request("**/graphql"):
        ann.go("All tasks")
    loading = ann.list.get_by_role("img", name="Loading")
    expect(loading).to_be_visible()
    ann.page.route("**/graphql", lambda route: route.continue_())
    for route in held:
        route.continue_()
    expect(ann.titles).to_have_text(["Only"])
    expect(loading).to_be_hidden()
