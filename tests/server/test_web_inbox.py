import httpx
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from taskinbox.server.web_inbox import WebInbox


@pytest.fixture
async def browser(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "web").mkdir()
    (tmp_path / "web/index.html").write_text("<title>Inbox</title>")
    (tmp_path / "web/main.js").write_text("export {}")
    app = Starlette(routes=[Mount("/", WebInbox(["*", "https://app.example.com"], tmp_path / "web"))])
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as client:
        yield client


async def test_the_page_may_load_only_its_own_files_and_be_framed_only_by_named_origins(browser):
    page = await browser.get("/")
    assert page.text == "<title>Inbox</title>"
    policy = dict(part.split(" ", 1) for part in page.headers["content-security-policy"].split("; "))
    assert policy.pop("frame-ancestors") == "'self' https://app.example.com"
    assert policy.pop("require-trusted-types-for") == "'script'"
    assert policy["default-src"] == "'self'"
    assert set(policy.values()) == {"'self'", "'none'"}


async def test_modules_are_scripts_that_a_browser_checks_again(browser):
    module = await browser.get("/main.js")
    assert "javascript" in module.headers["content-type"]
    assert module.headers["cache-control"] == "no-cache"
    assert (
        await browser.get("/main.js", headers={"if-none-match": module.headers["etag"]})
    ).status_code == 304


async def test_nothing_outside_the_folder_is_served(browser):
    assert (await browser.get("/%2e%2e/private.txt")).status_code == 404
