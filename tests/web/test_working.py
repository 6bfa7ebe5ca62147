"""People at work in the inbox, often two at once."""

from playwright.sync_api import expect

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b> &amp;'
PHONE = {"viewport": {"width": 375, "height": 700}, "is_mobile": True, "has_touch": True}


def test_two_people_take_an_expense_to_approval_through_a_restart(office, window):
    expense = office.expense("Taxi")
    office.expense("Hotel")
    ann, bob = window("ann"), window("bob")
    bob.open("Taxi")
    expect(bob.count("Inbox")).to_have_text("2")

    ann.open("Taxi")
    ann.click("Claim")
    expect(bob.titles).to_have_text(["Review expense: Hotel"])
    expect(bob.count("Inbox")).to_have_text("1")
    expect(bob.pane).to_contain_text("ann has claimed this task. You can decide it only if they release it.")
    expect(bob.pane.get_by_role("button", name="Approve")).to_have_count(0)
    expect(ann.count("Claimed by me")).to_have_text("1")

    ann.click("Approve")
    ann.expect_error("Cost centre", "A value is required.")
    expect(ann.field("Cost centre")).to_be_focused()

    office.node.kill()
    expect(ann.offline).to_be_visible()
    ann.field("Cost centre").select_option("Research")
    ann.click("Approve")
    expect(ann.pane.get_by_role("alert").first).to_contain_text("The server cannot be reached")
    office.node.start()
    office.expense("Flight")
    for each in (ann, bob):
        expect(each.offline).to_be_hidden()
        expect(each.row("Flight")).to_be_visible()

    ann.click("Approve")
    expect(ann.titles).to_have_text(["Review expense: Hotel", "Review expense: Flight"])
    expect(ann.heading).to_have_text("Review expense: Hotel")
    expect(bob.pane).to_contain_text("ann chose “Approve” on")
    ended = office.read(expense, "... on Workflow { outcome state }")
    assert (ended["outcome"], ended["state"]["costCentre"]) == ("approved", "research")


def test_a_request_is_started_followed_corrected_and_cancelled(window):
    carla, ann = window("carla"), window("ann")
    carla.click("New request")
    carla.click("Expense approval")
    carla.field("Amount (EUR)").fill("1,200")
    carla.click("Submit request")
    carla.expect_error("Amount (EUR)", "Must be a number, such as 1200.50.")
    carla.expect_error("Purpose", "A value is required.")
    carla.field("Amount (EUR)").fill("1200")
    carla.field("Purpose").fill("Laptop")
    carla.click("Submit request")
    expect(carla.row("Laptop")).to_contain_text("Waiting at: Review")
    expect(carla.pane).to_contain_text("€1,200.00")

    ann.open("Laptop")
    ann.choose("Send back")
    ann.pane.get_by_label("Note").fill("Which model?")
    ann.click("Send back")
    expect(carla.row("Laptop")).to_contain_text("Waiting at: Correct")
    carla.pane.get_by_role("link", name="Correct your expense").click()
    expect(carla.pane).to_contain_text("Which model?")
    expect(carla.field("Amount (EUR)")).to_have_value("1200")
    carla.field("Purpose").fill("Laptop, 13 inch")
    carla.click("Resubmit")
    expect(ann.row("13 inch")).to_be_visible()

    carla.go("My requests")
    carla.open("Laptop")
    carla.click("Cancel request")
    carla.dialog.get_by_role("button", name="Cancel request").click()
    expect(carla.row("Laptop")).to_contain_text("Cancelled")
    expect(ann.list).to_contain_text("All caught up")


def test_users_text_stays_text_wherever_it_is_shown(office, window):
    schema = {
        "type": "object",
        "properties": {"a": {"title": MARKUP, "description": MARKUP, "enum": [MARKUP]}},
    }
    decisions = [{"name": "a", "label": MARKUP, "payloadSchema": schema}]
    task = office.task(MARKUP, description=MARKUP, data={"note": MARKUP, MARKUP: 1}, decisions=decisions)
    office.do("bob", "taskComment", id=task, body=MARKUP)
    office.do("ann", "savedViewSave", name=MARKUP)
    ann = window("ann")
    ann.open(MARKUP)
    for place in (
        ".row-title",
        "#pane h1",
        ".description",
        "dd",
        ".comment-body",
        "#pane label",
        ".views li span",
    ):
        expect(ann.page.locator(place).get_by_text(MARKUP, exact=True).first).to_be_visible()
    expect(ann.page.locator("b, img[src=x]")).to_have_count(0)


def test_a_refusal_is_explained_to_someone_whose_page_has_not_heard_yet(office, window):
    task = office.task("Contested")
    ann = window("ann")
    ann.page.route_web_socket("**/graphql", lambda socket: None)
    ann.page.reload()
    ann.open("Contested")
    office.do("bob", "taskClaim", id=task)
    ann.click("Finish")
    expect(ann.toast).to_have_text("bob claimed this task before you did.")
    expect(ann.pane).to_contain_text("bob has claimed this task")


def test_a_rejected_decision_is_explained_and_can_be_made_again(office, window):
    source = """
      {key: share, version: 1, start: {next: split}, steps: [
        {id: split, type: task, title: Split the bill, assign: {roles: [finance]}, decisions: [
          {name: split, next: done, set: {each: "${100 % payload.people}"},
           payload: {type: object, properties: {people: {type: integer}}}}]},
        {id: done, type: end}]}"""
    office.do("boss", "definitionPublish", source=source)
    office.start("share", None)
    ann = window("ann")
    ann.open("Split the bill")
    ann.field("People").fill("0")
    ann.click("Split")
    expect(ann.pane.get_by_role("alert").first).to_contain_text("The workflow could not use the decision")
    ann.field("People").fill("4")
    ann.click("Split")
    expect(ann.list).to_contain_text("All caught up")


def test_a_command_whose_answer_was_lost_acts_once(office, window):
    office.task("Talk")
    ann = window("ann")
    ann.open("Talk")

    def lose_answer(route):
        route.fetch()
        route.abort()

    ann.page.route("**/graphql", lose_answer, times=1)
    ann.field("Comment").fill("Only once")
    ann.click("Comment")
    expect(ann.pane).to_contain_text("The server cannot be reached")
    ann.click("Comment")
    expect(ann.field("Comment")).to_have_value("")
    expect(ann.pane.locator(".comment-body")).to_have_text(["Only once"])


def test_a_new_version_of_the_subject_must_be_reviewed_again(office, window):
    subject = {"type": "contract", "key": "C-1", "version": "3"}
    task = office.task("Sign", subject=subject, requireSubjectVersion=True)
    ann = window("ann")
    ann.open("Sign")
    workflow = office.read(task, "... on Task { workflowId }")["workflowId"]
    office.do("boss", "workflowUpdateSubject", id=workflow, version="4")
    expect(ann.pane).to_contain_text("This is now about version 4. You began with version 3.")
    expect(ann.pane).to_contain_text("boss moved it to version 4")
    ann.click("Finish")
    expect(ann.pane).to_contain_text("What you reviewed has changed since.")
    ann.click("I have reviewed version 4")
    ann.click("Finish")
    expect(ann.list).to_contain_text("All caught up")


def test_reassigning_snoozing_and_standing_in(office, window):
    office.task("Hand over")
    office.task("Later")
    ann, bob = window("ann"), window("bob")
    bob.open("Hand over")
    bob.click("Reassign")
    bob.field("People").fill("ann, dev")
    bob.field("Roles").fill("")
    bob.field("Reason").fill("Her client")
    bob.click("Reassign")
    expect(bob.titles).to_have_text(["Later"])
    ann.open("Hand over")
    expect(ann.pane).to_contain_text("bob reassigned it to you, dev: Her client")

    ann.click("Out of office")
    ann.click("Save")
    ann.expect_error("Substitute", "A value is required.")
    ann.field("Substitute").fill("bob")
    ann.click("Save")
    expect(bob.titles).to_have_text(["Hand over", "Later"])
    ann.click("Away: bob stands in")
    ann.click("End absence")
    expect(bob.titles).to_have_text(["Later"])

    ann.open("Later")
    ann.click("Snooze")
    ann.dialog.get_by_role("button", name="Snooze").click()
    expect(ann.titles).to_have_text(["Hand over"])
    ann.go("Snoozed")
    expect(ann.titles).to_have_text(["Later"])
    expect(ann.row("Later")).to_contain_text("Snoozed")
    ann.open("Later")
    ann.click("Unsnooze")
    expect(ann.list).to_contain_text("Nothing is snoozed")
    expect(ann.count("Inbox")).to_have_text("2")


def test_only_a_manager_changes_priority_and_due_time(office, window):
    office.task("First")
    task = office.task("Second")
    ann, boss = window("ann"), window("boss", timezone_id="Asia/Kolkata")
    ann.open("Second")
    expect(ann.pane.get_by_role("button", name="Edit")).to_have_count(0)
    boss.open("Second")
    boss.click("Edit")
    boss.dialog.get_by_label("Priority").fill("95")
    boss.dialog.get_by_label("Due").fill("2020-03-01T09:00")
    boss.click("Save")
    expect(ann.titles).to_have_text(["Second", "First"])
    expect(ann.row("Second").locator(".overdue")).to_be_visible()
    expect(ann.pane).to_contain_text("boss changed the priority from 50 to 95 and set the due time to")
    assert office.read(task, "... on Task { dueAt }")["dueAt"].startswith("2020-03-01T03:30:00")


def test_a_day_at_the_keyboard(office, window):
    for purpose in ("Taxi", "Hotel", "Flight"):
        office.expense(purpose)
    ann = window("ann")
    expect(ann.titles).to_have_count(3)
    ann.press("j", "j", "ArrowDown", "k")
    expect(ann.heading).to_contain_text("Hotel")
    expect(ann.row("Hotel")).to_be_focused()
    ann.press("c")
    expect(ann.pane.get_by_role("button", name="Release")).to_be_visible()

    ann.press("m", *"jack", "Control+Enter")
    expect(ann.pane.locator(".comment-body")).to_have_text(["jack"])
    ann.press("Escape", "1", "s", "Tab", *"ok", "Tab", "Enter")
    expect(ann.heading).to_contain_text("Flight")
    expect(ann.row("Flight")).to_be_focused()

    ann.press("?")
    expect(ann.dialog).to_contain_text("Take the next task")
    ann.press("Escape")
    expect(ann.row("Flight")).to_be_focused()
    ann.press("Escape", "t")
    expect(ann.heading).to_contain_text("Taxi")
    expect(ann.pane).to_contain_text("Claimed by you")
    ann.press("3", "Enter")
    expect(ann.titles).to_have_text(["Review expense: Flight"])
    ann.press("/", *"zebra")
    expect(ann.list).to_contain_text("No tasks match")


def test_a_phone_shows_one_thing_at_a_time(office, window):
    office.task("W" * 200, data={"long": "x" * 300})
    ann = window("ann", **PHONE)
    expect(ann.pane).to_be_hidden()
    ann.row("WWW").tap()
    expect(ann.heading).to_be_visible()
    expect(ann.list).to_be_hidden()
    assert ann.pane.locator(".scroller").evaluate("box => box.scrollWidth") <= 375
    assert ann.accessibility_faults() == []
    ann.click("Finish")
    expect(ann.list).to_contain_text("All caught up")
    ann.click("Menu")
    ann.go("Done by me")
    expect(ann.sidebar).to_be_hidden()
    expect(ann.row("WWW")).to_be_visible()
    assert ann.accessibility_faults() == []
