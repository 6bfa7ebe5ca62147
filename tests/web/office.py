"""One tenant's people as they act through the API, and a person's window on the web inbox."""

import json
from decimal import Decimal

from playwright.sync_api import expect
from support.nodes import token
from support.npm import node_modules
from support.operations import key

AXE = """async () => (await axe.run({resultTypes: ["violations"]})).violations.map(
  (rule) => `${rule.id}: ${rule.nodes.map((node) => node.html + node.failureSummary).join(" | ")}`)"""
MANAGES = ["workflows:start", "workflows:manage", "tasks:manage", "definitions:write"]


class Office:
    """Everyone is in the role finance and may start workflows. `boss` also manages."""

    def __init__(self, node):
        self.node = node
        self._tenant = key()

    def token(self, user, **claims):
        permissions = MANAGES if user == "boss" else ["workflows:start"]
        return token(
            user, **{"tenant": self._tenant, "roles": ["finance"], "permissions": permissions, **claims}
        )

    def do(self, user, command, selection="", **given):
        return self.node.run(command, self.token(user), selection, **given)

    def task(self, title, schema=None, **more):
        """A task for finance, whose one decision is "Finish"."""
        given = {
            "title": title,
            "assign": {"roles": ["finance"]},
            "decisions": [{"name": "finish", "payloadSchema": schema}],
            "idempotencyKey": key(),
        }
        return self.do("boss", "taskCreate", "task { id }", **given | more)["task"]["id"]

    def start(self, definition, payload, user="carla", **more):
        given = {"key": definition, "payload": payload, "idempotencyKey": key()}
        return self.do(user, "workflowStart", "workflow { id }", **given | more)["workflow"]["id"]

    def expense(self, purpose, **more):
        return self.start("expense", {"amount": 120.5, "purpose": purpose, **more})

    def read(self, id, selection, user="boss"):
        """Fields of a task or workflow, with every digit of their numbers."""
        query = f"query($id: ID!) {{ node(id: $id) {{ {selection} }} }}"
        answer = json.loads(self.node.post(query, self.token(user), id=id).text, parse_float=Decimal)
        assert "errors" not in answer, answer
        return answer["data"]["node"]

    def payload(self, task):
        return self.read(task, "... on Task { completion { payload } }")["completion"]["payload"]


class Window:
    def __init__(self, page, inbox=None):
        """`inbox` is the frame that holds the inbox, where that isn't the page itself."""
        self.page = page
        self.inbox = inbox = inbox or page
        self.sidebar = inbox.get_by_role("navigation")
        self.list = inbox.get_by_role("region", name="List")
        self.pane = inbox.get_by_role("region", name="Details")
        self.dialog = inbox.get_by_role("dialog")
        self.titles = self.list.locator(".row-title")
        self.heading = self.pane.get_by_role("heading", level=1)
        self.toast = inbox.locator("#toasts")
        self.offline = inbox.get_by_text("Offline.")

    def row(self, title):
        return self.list.get_by_role("link", name=title)

    def open(self, title):
        self.row(title).click()
        expect(self.heading).to_contain_text(title)

    def go(self, view):
        self.sidebar.get_by_role("link", name=view).click()
        expect(self.list.get_by_role("heading")).to_have_text(view)

    def count(self, view):
        return self.sidebar.get_by_role("link", name=view).locator(".count")

    def field(self, label):
        return self.inbox.get_by_label(label, exact=True)

    def click(self, label):
        self.inbox.get_by_role("button", name=label, exact=True).last.click()

    def choose(self, decision):
        self.pane.get_by_role("group", name="Decisions").get_by_role("button", name=decision).click()

    def press(self, *keys):
        for each in keys:
            self.page.keyboard.press(each)

    def expect_error(self, label, message):
        expect(self.field(label)).to_have_attribute("aria-invalid", "true")
        expect(self.field(label)).to_have_accessible_description(message)

    def accessibility_faults(self):
        """All that axe-core finds, serious or not."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate((node_modules() / "axe-core/axe.min.js").read_text())
        return self.page.evaluate(AXE)
