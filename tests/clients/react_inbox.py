"""Someone at the React example, in a browser."""

from dataclasses import dataclass

from playwright.sync_api import expect
from support.clients import read

# The browser itself reports requests that fail, and some tests make them fail.
NETWORK_NOISE = ("Failed to load resource", "WebSocket connection to")


@dataclass
class Added:
    """For an optional group or list, which has to be added before it can be filled in."""

    value: object


@dataclass
class Typed:
    """For a field that takes any JSON, whose type is picked first."""

    type: str
    value: object = None


class Window:
    def __init__(self, page, token):
        self.page, self.token, self.complaints = page, token, []
        self.titles = page.get_by_role("list", name="Tasks").locator("span")
        self.connection = page.locator("nav").get_by_role("status")
        self.pane = page.get_by_role("main")
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", self._note)
        page.route("/token", lambda route: route.fulfill(body=self.token))
        page.goto("/")

    def _note(self, message):
        if message.type in ("warning", "error") and not message.text.startswith(NETWORK_NOISE):
            self.complaints.append(message.text)

    def sign_in(self, token):
        if token != self.token:
            self.token = token
            self.page.reload()

    def open_start(self, key):
        self.page.get_by_label("Start a workflow").select_option(key)
        self._expect_form()

    def open_task(self, title, decision):
        self.titles.get_by_text(title).click()
        self.pane.get_by_label("Decision").select_option(decision)
        self._expect_form()

    def _expect_form(self):
        expect(self.pane.locator("form")).to_be_visible()
        expect(self.pane.locator(".unsupported-field")).to_have_count(0)

    def fill(self, value, name="root"):
        """Enters nested values. Text is typed or picked by its label, and a set ticks boxes by theirs."""
        control = self.pane.locator(f"#{name}")
        match value:
            case Added():
                self.pane.locator(f"#{name}__optionalAdd").click()
                self.fill(value.value, name)
            case Typed():
                self.pane.locator(f"#{name}__anyof_select").select_option(label=value.type)
                self.fill(value.value, name)
            case None:
                pass
            case dict():
                for key, member in value.items():
                    self.fill(member, f"{name}_{key}")
            case list():
                for index, item in enumerate(value):
                    if not self.pane.locator(f"[id^={name}_{index}]").count():
                        self.pane.locator(f"#{name}__add").click()
                    self.fill(item, f"{name}_{index}")
            case set():
                for label in sorted(value):
                    control.get_by_label(label).click()
            case bool():
                control.set_checked(value)
            case _ if control.evaluate("element => element.tagName") == "SELECT":
                control.select_option(label=value)
            case _:
                control.fill(value)

    def press_submit(self):
        self.pane.locator("form > button").click()

    def submit(self):
        """Gives the mutation's answer."""
        try:
            with self.page.expect_response(lambda each: "mutation" in (each.request.post_data or "")) as sent:
                self.press_submit()
        except Exception as error:
            invalid = self.pane.locator(":is(input, select):invalid").evaluate_all(
                "all => all.map(e => e.id)"
            )
            error.add_note(f"Not sent: {invalid} {self.pane.locator('.text-danger').all_inner_texts()}")
            raise
        [answer] = read(sent.value.text())["data"].values()
        return answer

    def accepted(self):
        answer = self.submit()
        assert answer["userErrors"] == []
        return answer

    def errors_under(self, name):
        return self.pane.locator(f"#root_{name}__error")
