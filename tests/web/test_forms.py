from decimal import Decimal

import pytest
from playwright.sync_api import expect
from taskinbox.server.demo_forms import INVOICE, SUPPLIER

LONG_DECIMAL = "0.1234567890123456789012345678901"
LONG_INTEGER = "123456789012345678901234567890"
TYPED = {
    "Legal name": "Halden AS",
    "VAT number": "NO12345678",
    "Days to pay": LONG_INTEGER,
    "Discount in percent": LONG_DECIMAL,
    "Credit limit (EUR)": "90071992547409931.10",
    "Starts on": "2031-01-01",
    "Kick-off call": "2031-07-01T09:30",
    "City": "Oslo",
    "Name": "Kari",
    "Phone": "+47 1",
    "Notes": "Two\nlines",
    "Extra fields for the ERP": "[\n  1.25,\n  9007199254740993\n]",
}


def test_every_format_survives_a_draft_and_arrives_with_every_digit(office, window):
    task = office.task("Supplier", SUPPLIER)
    ann = window("ann", timezone_id="America/St_Johns")
    ann.open("Supplier")
    expect(ann.field("Days to pay")).to_have_value("30")
    for label in ("Add contact", "Add contact", "Remove contact", "Add phone"):
        ann.click(label)
    for label, text in TYPED.items():
        ann.field(label).fill(text)
    ann.field("Tier").select_option("Preferred")
    for label in ("Asia", "Europe", "Sanctions screening passed"):
        ann.field(label).check()
    expect(ann.pane).to_contain_text("Draft saved")

    ann.page.reload()
    for label, text in TYPED.items():
        expect(ann.field(label)).to_have_value(text)
    ann.click("Finish")
    expect(ann.list).to_contain_text("All caught up")
    assert office.payload(task) == {
        "legalName": "Halden AS",
        "vatNumber": "NO12345678",
        "tier": "preferred",
        "paymentDays": int(LONG_INTEGER),
        "discount": Decimal(LONG_DECIMAL),
        "creditLimit": Decimal("90071992547409931.10"),
        "startsOn": "2031-01-01",
        "kickOff": "2031-07-01T09:30:00-02:30",
        "regions": ["Europe", "Asia"],
        "screened": True,
        "address": {"city": "Oslo"},
        "contacts": [{"name": "Kari", "phones": ["+47 1"]}],
        "notes": "Two\nlines",
        "erpFields": [Decimal("1.25"), 9007199254740993],
    }

    ann.go("Done by me")
    ann.open("Supplier")
    shown = (
        LONG_INTEGER,
        LONG_DECIMAL,
        "€90,071,992,547,409,931.10",
        "1 Jan 2031",
        "1 Jul 2031, 09:30",
        "Preferred",
    )
    for text in shown:
        expect(ann.pane.locator("dl").get_by_text(text, exact=True)).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_errors_come_at_once_under_their_fields_and_every_screen_is_accessible(office, window, scheme):
    task = office.task("Supplier", SUPPLIER, dueAt="2020-01-01T00:00:00Z", data={"tags": [{"a": 1}]})
    office.do("bob", "taskComment", id=task, body="Soon, please")
    office.do("ann", "taskClaim", id=task)
    office.task("Another")
    ann = window("ann", color_scheme=scheme)
    ann.open("Supplier")
    ann.click("Add contact")
    ann.field("Email").fill("nobody")
    ann.field("VAT number").fill("x")
    ann.field("Discount in percent").fill("101")
    ann.field("Credit limit (EUR)").fill("12x")
    ann.field("Extra fields for the ERP").fill("{")
    ann.field("Starts on").press("1")
    ann.click("Finish")
    for label, message in {
        "Legal name": "A value is required. As in the trade register.",
        "VAT number": "Give a country code and 8 to 12 digits or capitals.",
        "Tier": "A value is required.",
        "Discount in percent": "Must be at most 100.",
        "Credit limit (EUR)": "Must be a number, such as 1200.50.",
        "Starts on": "Fill in every part, or clear them all.",
        "City": "A value is required.",
        "Name": "A value is required.",
        "Email": "Must be an email address.",
        "Extra fields for the ERP": 'Must be JSON, such as {"name": "value"}.',
    }.items():
        ann.expect_error(label, message)
    expect(ann.field("Legal name")).to_be_focused()
    assert ann.accessibility_faults() == []

    ann.field("City").fill("Oslo")
    expect(ann.field("City")).to_have_accessible_description("")
    ann.click("New request")
    ann.click("Expense approval")
    ann.click("Add subject")
    assert ann.accessibility_faults() == []


def test_times_keep_their_day_and_hour_at_midnight_and_across_a_clock_change(office, window):
    sent = {
        "Midnight": "2031-01-01T00:00:00-08:00",
        "Before": "2031-03-09T01:59:00-08:00",
        "After": "2031-03-09T03:00:00-07:00",
        "Day": "2031-03-09",
    }
    formats = {name: {"type": "string", "format": "date" if name == "Day" else "date-time"} for name in sent}
    task = office.task("Times", {"type": "object", "properties": formats})
    ann = window("ann", timezone_id="America/Los_Angeles")
    ann.open("Times")
    for label, text in sent.items():
        ann.field(label).fill(text[:16])
    ann.click("Finish")
    expect(ann.list).to_contain_text("All caught up")
    assert office.payload(task) == sent

    ann.go("Done by me")
    ann.open("Times")
    for text in ("1 Jan 2031, 00:00", "9 Mar 2031, 01:59", "9 Mar 2031, 03:00", "9 Mar 2031"):
        expect(ann.pane.locator("dl").get_by_text(text, exact=True)).to_be_visible()


def test_a_file_is_a_reference_that_only_links_to_the_web(office, window):
    office.do("boss", "definitionPublish", source=INVOICE)
    ann = window("ann")
    ann.click("New request")
    ann.click("Invoice approval")
    ann.field("Supplier").fill("Acme")
    ann.field("Total (EUR)").fill("10")
    ann.click("Add scan")
    ann.click("Submit request")
    expect(ann.dialog.locator("[data-invalid]")).to_have_count(1)
    ann.field("Link").fill("https://files.example.com/1.pdf")
    ann.field("Name").fill("First.pdf")
    ann.field("Size in bytes").fill("2048")
    ann.click("Submit request")
    link = ann.pane.get_by_role("link", name="First.pdf")
    expect(link).to_have_attribute("href", "https://files.example.com/1.pdf")

    office.start("invoice", {"supplier": "Odd", "total": 1, "scan": {"uri": "ms-word:open"}}, "ann")
    ann.page.reload()
    ann.open("Odd")
    expect(ann.pane).to_contain_text("ms-word:open")
    expect(ann.pane.locator("dd a")).to_have_count(0)


def test_a_workflow_that_needs_a_subject_says_so(window):
    ann = window("ann")
    ann.click("New request")
    ann.click("Contract review")
    ann.field("Counterparty").fill("Acme")
    ann.click("Submit request")
    expect(ann.dialog.get_by_role("alert")).to_contain_text("needs a subject with a version")
    ann.click("Add subject")
    for label, text in {"Kind": "contract", "Id": "C-1", "Version": "2"}.items():
        ann.field(label).fill(text)
    ann.click("Submit request")
    expect(ann.pane).to_contain_text("Contract C-1, version 2")


def test_emptying_a_field_erases_what_the_workflow_held(office, window):
    source = """
      {key: memo, version: 1, variables: [{key: a, format: SHORT_TEXT}, {key: b, format: SHORT_TEXT}],
       start: {next: edit}, steps: [
        {id: edit, type: task, title: Edit, assign: {roles: [finance]}, decisions: [
          {name: keep, next: done, inputs: [{variable: a}, {variable: b, required: true}]}]},
        {id: done, type: end}]}"""
    office.do("boss", "definitionPublish", source=source)
    memo = office.start("memo", {"a": "old", "b": "old"})
    ann = window("ann")
    ann.open("Edit")
    ann.field("A").fill("")
    ann.field("B").fill("")
    ann.click("Keep")
    ann.expect_error("B", "A value is required.")
    ann.field("B").fill("new")
    ann.click("Keep")
    expect(ann.list).to_contain_text("All caught up")
    state = office.read(memo, "... on Workflow { state }")["state"]
    assert (state.get("a"), state["b"]) == (None, "new")


def test_odd_names_values_and_a_decimal_comma_arrive_as_they_were_meant(office, window):
    moment = "2031-01-01T00:00:07.000123+05:45"
    properties = {
        "__proto__": {"type": "string", "title": "Proto"},
        "a/b~c": {"type": "number", "title": "Slashed", "maximum": 5},
        "constructor": {"type": "string", "title": "Unset"},
        "at": {"type": "string", "format": "date-time", "default": moment},
        "level": {"enum": [0, False, "0"]},
        "reason": {"type": ["string", "null"]},
        "extra": {"type": "object", "required": ["x"], "properties": {"x": {"type": "boolean"}}},
    }
    task = office.task("Odd", {"type": "object", "required": ["reason"], "properties": properties})
    ann = window("ann", locale="de-DE")
    ann.open("Odd")
    ann.field("Proto").fill("kept")
    ann.field("Level").select_option(index=2)
    ann.field("Slashed").fill("1.200")
    expect(ann.pane).to_contain_text("Draft saved")
    ann.page.reload()
    ann.click("Finish")
    ann.expect_error("Slashed", "Must be a number, such as 1200,50.")
    ann.field("Slashed").fill("5,5")
    ann.click("Finish")
    ann.expect_error("Slashed", "Must be at most 5.")
    ann.field("Slashed").fill("-,5")
    ann.click("Finish")
    expect(ann.list).to_contain_text("All caught up")
    payload = office.payload(task)
    assert payload == {
        "__proto__": "kept",
        "a/b~c": Decimal("-0.5"),
        "at": moment,
        "level": False,
        "reason": None,
    }
    assert payload["level"] is False


def test_a_draft_is_kept_on_leaving_and_not_overwritten_unasked(office, window):
    task = office.task("Essay", {"type": "object", "properties": {"text": {"type": "string"}}})
    office.task("Other")
    ann = window("ann")
    ann.open("Essay")
    ann.field("Text").fill("First")
    ann.open("Other")
    ann.open("Essay")
    expect(ann.field("Text")).to_have_value("First")

    def saved():
        return office.read(task, "... on Task { draft { payload } }", "ann")["draft"]

    office.do("ann", "taskSaveDraft", id=task, decision="finish", payload={"text": "Elsewhere"})
    ann.field("Text").fill("Second")
    expect(ann.pane).to_contain_text("Another window saved a different draft.")
    assert saved() == {"payload": {"text": "Elsewhere"}}
    ann.click("Keep this one")
    expect(ann.pane).to_contain_text("Draft saved")
    assert saved() == {"payload": {"text": "Second"}}

    ann.page.context.set_offline(True)
    ann.field("Text").fill("In a tunnel")
    expect(ann.offline).to_be_visible()
    ann.page.context.set_offline(False)
    expect(ann.pane).to_contain_text("Draft saved")
    assert saved() == {"payload": {"text": "In a tunnel"}}

    ann.click("Discard")
    expect(ann.field("Text")).to_have_value("")
    assert saved() is None


def test_emptying_a_nested_field_does_not_bring_its_default_back(office, window):
    def part(name):
        member = {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": 3}
        return {"type": "object", "properties": {name: member}}

    schema = {
        "type": "object",
        "required": ["home"],
        "$defs": {"Home": part("floor"), "Office": part("desk"), "Stop": part("nights")},
        "properties": {
            "home": {"$ref": "#/$defs/Home"},
            "office": {"anyOf": [{"$ref": "#/$defs/Office"}, {"type": "null"}]},
            "stops": {"type": "array", "items": {"$ref": "#/$defs/Stop"}},
        },
    }
    task = office.task("Move", schema)
    ann = window("ann")
    ann.open("Move")
    ann.click("Add office")
    ann.click("Add item")
    for label in ("Floor", "Desk", "Nights"):
        expect(ann.field(label)).to_have_value("3")
        ann.field(label).fill("")
    ann.click("Finish")
    expect(ann.list).to_contain_text("All caught up")
    emptied = {"home": {"floor": None}, "office": {"desk": None}, "stops": [{"nights": None}]}
    assert office.payload(task) == emptied
