"""Served forms go unchanged into react-jsonschema-form, which checks each with Ajv before it is sent."""

from decimal import Decimal

import pytest
import yaml
from clients.react_inbox import Added, Typed
from playwright.sync_api import expect
from support.clients import read
from support.nodes import EXAMPLES

EXPENSE = {"amount": "120.50", "purpose": "Train", "costCentre": "Sales"}
LARGE = {"amount": "9000", "purpose": "Lathe"}
CLAUSES = [{"number": "4.2", "concern": "Liability"}, {"number": "7"}]
# The start's entries; who takes which decision with what entries; the outcome; part of the final state.
JOURNEYS = [
    (
        "expense",
        EXPENSE,
        [
            ("bob", "review", "return", {"note": "Which train?"}),
            ("ann", "correct", "resubmit", {"purpose": "Train to Ghent"}),
            ("bob", "review", "approve", {"costCentre": "Research", "note": "Fine"}),
        ],
        "approved",
        {"amount": Decimal("120.5"), "purpose": "Train to Ghent", "costCentre": "research", "note": "Fine"},
    ),
    ("expense", EXPENSE, [("bob", "review", "reject", {})], "rejected", {"costCentre": "sales"}),
    ("expense", LARGE, [("bob", "escalate", "approve", {})], "approved", {"approvedBy": "bob"}),
    ("expense", LARGE, [("bob", "escalate", "reject", {})], "rejected", {"amount": 9000}),
    (
        "contract",
        {"counterparty": "Acme"},
        [
            ("ann", "legal", "accept", {"risk": "medium", "clauses": CLAUSES}),
            ("ann", "security", "accept", {}),
            ("bob", "sign", "sign", {}),
        ],
        None,
        {"counterparty": "Acme", "risk": "medium", "clauses": CLAUSES},
    ),
    ("contract", {"counterparty": "Acme"}, [("ann", "legal", "veto", {})], "declined", {}),
    ("contract", {"counterparty": "Acme"}, [("ann", "security", "veto", {})], "declined", {}),
]

MOMENT, MOMENT_SENT = "2030-01-31T09:00", "2030-01-31T08:00:00.000Z"
FILE = {"uri": "s3://receipts/1.pdf", "mimeType": "application/pdf", "name": "1.pdf"}
# For each field, what is entered and what the server must get.
CATALOG = {
    "code": ("0042", "0042"),
    "story": ("One\nTwo", "One\nTwo"),
    "count": ("0", 0),
    "ratio": ("0.25", Decimal("0.25")),
    "price": ("19.99", Decimal("19.99")),
    "urgent": (True, True),
    "day": ("2030-01-31", "2030-01-31"),
    "moment": (MOMENT, MOMENT_SENT),
    "size": ("Large", 2),
    "tags": ({"Red", "Blue"}, ["a", "b"]),
    "receipt": (Added({**FILE, "size": "12"}), {**FILE, "size": 12}),
    "extra": (Typed("List", [Typed("Number", "7"), Typed("Text", "seven")]), [7, "seven"]),
}
LINE = {"sku": "AB", "price": "2.50"}
ORDER = {
    "customerName": ("Zoë", "Zoë"),
    "quantity": ("9", 9),
    "weight": ("0.5", Decimal("0.5")),
    "gift": (None, False),
    "total": ("12345678901234567890.25", "12345678901234567890.25"),
    "carrier": ("courier", "courier"),
    "level": ("2", 2),
    "day": CATALOG["day"],
    "moment": CATALOG["moment"],
    "address": ({"street": "Quay", "floor": "3"}, {"street": "Quay", "floor": 3}),
    "lines": (
        [{**LINE, "serials": ["1", "2"]}, LINE],
        [{**LINE, "serials": [1, 2]}, {**LINE, "serials": []}],
    ),
    "grid": ([["1", "2"], ["3"]], [[1, 2], [3]]),
    "carriers": ({"post"}, ["post"]),
    "flags": ([False, True], [False, True]),
    "billing": (Typed("None"), None),
}
OPTIONALS = {
    "note": ("Ring twice", "Ring twice"),
    "count": ("3", 3),
    "fee": ("0.10", "0.10"),
    "day": CATALOG["day"],
    "moment": CATALOG["moment"],
    "carrier": ("post", "post"),
    "side": ("right", "right"),
    "urgent": (True, True),
    "address": (Added({"street": "Quay"}), {"street": "Quay"}),
    "parcel": (Added({"label": "Cups"}), {"label": "Cups", "fragile": False, "copies": 1}),
    "words": (["one"], ["one"]),
    "lines": ([LINE], [{**LINE, "serials": []}]),
}
UNTYPED = {
    "anything": (Typed("Yes"), True),
    "things": ([Typed("Object"), Typed("List", [Typed("No"), Typed("None")])], [{}, [False, None]]),
    "labels": (None, {}),
    "either": ("other text", "other text"),
}


def entries(fields):
    return {name: entered for name, (entered, _) in fields.items()}


def payload(fields):
    return {name: sent for name, (_, sent) in fields.items()}


@pytest.fixture
def ann(window, token):
    return window(token("ann"))


@pytest.fixture
def workflow(node, token):
    """The one workflow that the test has started."""
    query = (
        "{ workflows { nodes { status outcome startPayload state tasks { nodes { step title status } } } } }"
    )

    manager = token("max", permissions=["workflows:manage", "tasks:manage"])

    def read_workflow():
        [found] = read(node.post(query, manager).text)["data"]["workflows"]["nodes"]
        return found

    return read_workflow


def start(window, key, values):
    window.open_start(key)
    window.fill(values)
    return window.accepted()


def test_the_journeys_take_every_decision_of_every_example():
    documents = [yaml.safe_load(file.read_text()) for file in EXAMPLES.glob("*.yaml")]
    offered = {
        (document["key"], step["id"], decision["name"])
        for document in documents
        for step in document["steps"]
        for decision in step.get("decisions", ())
    }
    assert {(key, step, name) for key, _, taken, *_ in JOURNEYS for _, step, name, _ in taken} == offered


@pytest.mark.parametrize(("key", "values", "decisions", "outcome", "state"), JOURNEYS)
def test_a_journey_through_an_example(window, token, workflow, key, values, decisions, outcome, state):
    rights = {"roles": ["finance", "controllers", "legal", "directors"], "queues": ["security"]}
    tokens = {name: token(name, **rights) for name in ("ann", "bob")}
    inbox = window(tokens["ann"])
    inbox.open_start(key)
    inbox.pane.get_by_text("Subject", exact=True).click()
    for part in ("type", "key", "version"):
        inbox.pane.get_by_label(f"Subject {part}").fill(f"some-{part}")
    inbox.fill(values)
    inbox.accepted()

    for name, step, decision, entered in decisions:
        tasks = workflow()["tasks"]["nodes"]
        [title] = [task["title"] for task in tasks if (task["step"], task["status"]) == (step, "OPEN")]
        inbox.sign_in(tokens[name])
        inbox.open_task(title, decision)
        inbox.fill(entered)
        inbox.accepted()
        expect(inbox.titles.get_by_text(title)).to_have_count(0)

    ended = workflow()
    assert ended["outcome"] == outcome
    assert {name: ended["state"][name] for name in state} == state


@pytest.mark.parametrize(
    ("key", "fields"),
    [("catalog", CATALOG), ("order", ORDER), ("optionals", OPTIONALS), ("untyped", UNTYPED)],
)
def test_what_is_entered_arrives(ann, workflow, key, fields):
    assert start(ann, key, entries(fields))["workflow"]["status"] != "FAILED"
    assert workflow()["startPayload"] == payload(fields)


@pytest.mark.parametrize(("key", "untyped"), [("catalog", ["root_extra__anyof_select"]), ("optionals", [])])
def test_optional_fields_are_no_type_pickers_and_can_be_left_alone(ann, workflow, key, untyped):
    ann.open_start(key)
    assert [picker.get_attribute("id") for picker in ann.pane.locator("[id$=of_select]").all()] == untyped
    ann.accepted()
    assert workflow()["startPayload"] == {}


def test_required_fields_of_every_format(ann, workflow):
    start(ann, "catalog", {})
    ann.open_task("Check", "required")
    ann.fill(entries(CATALOG) | {"receipt": CATALOG["receipt"][0].value})
    ann.accepted()
    assert workflow()["state"] == payload(CATALOG)


@pytest.mark.parametrize("decision", ["optional", "required"])
def test_values_from_the_state_can_be_sent_as_they_are(ann, workflow, decision):
    start(ann, "catalog", entries(CATALOG))
    ann.open_task("Check", decision)
    expect(ann.pane.get_by_label("Price")).to_have_value("19.99")
    ann.accepted()
    assert workflow()["state"] == payload(CATALOG)


def test_emptying_a_field_erases_its_value(ann, workflow):
    start(ann, "catalog", entries(CATALOG))
    ann.open_task("Check", "optional")
    ann.fill(dict.fromkeys(("code", "story", "count", "ratio", "price", "day"), ""))
    ann.fill(dict.fromkeys(("moment", "receipt", "extra"), Typed("None")))
    ann.fill({"size": "None", "tags": {"Red", "Blue"}})
    ann.accepted()
    assert {name: value for name, value in workflow()["state"].items() if value not in (None, [])} == {
        "urgent": True
    }


def test_defaults_can_be_sent_as_they_are(ann, workflow):
    start(ann, "defaults", {})
    assert workflow()["state"] == {
        "kind": "order",
        "note": "None yet",
        "count": 0,
        "fee": Decimal("1.50"),
        "day": "2030-01-31",
        "carrier": "courier",
        "urgent": False,
        "parcel": {
            "label": "Books",
            "fragile": False,
            "copies": 1,
            "carrier": None,
            "fee": None,
            "sender": None,
        },
        "lines": [{"sku": "A", "price": Decimal("2.25"), "serials": []}],
    }


def test_the_servers_violations_stand_under_their_fields_until_corrected(ann, workflow):
    ann.open_start("order")
    ann.fill(entries(ORDER))
    ann.fill({"total": "-1", "lines_1_price": "2.555"})
    [refusal] = ann.submit()["userErrors"]
    messages = {each["path"]: each["message"] for each in refusal["violations"]}
    assert messages.keys() == {"/total", "/lines/1/price"}
    expect(ann.errors_under("total")).to_have_text(messages["/total"])
    expect(ann.errors_under("lines_1_price")).to_have_text(messages["/lines/1/price"])
    expect(ann.errors_under("lines_0_price")).to_have_count(0)

    ann.fill({"total": ORDER["total"][0], "lines_1_price": LINE["price"]})
    ann.accepted()
    assert workflow()["startPayload"] == payload(ORDER)


def test_sending_again_after_a_lost_answer_starts_one_workflow(ann, workflow):
    ann.open_start("defaults")
    ann.page.route("/graphql", lambda route: (route.fetch(), route.abort()), times=1)
    ann.press_submit()
    expect(ann.pane.get_by_role("alert")).to_be_visible()
    ann.accepted()
    assert workflow()["status"] == "COMPLETED"
