import pytest
from fastapi import FastAPI
from runtime.served import serving
from starlette.applications import Starlette
from starlette.routing import Route, WebSocketRoute

MODERN = "application/graphql-response+json"
APP = "https://app.example"


@pytest.mark.parametrize(
    ("accept", "media_type", "status_of_invalid"),
    [
        ("", "application/json", 200),
        ("text/html,*/*;q=0.8", "application/json", 200),
        (f"{MODERN};q=0.5, application/json", "application/json", 200),
        (f"{MODERN}, application/json;q=0.9", MODERN, 400),
        (f"*/*, {MODERN}; charset=utf-8, text/event-stream", MODERN, 400),
        ("text/event-stream", "text/event-stream", 200),
        ("Application/JSON;q*=1;q*0=1", "application/json", 200),
    ],
)
async def test_media_types(site, accept, media_type, status_of_invalid):
    response = await site.post("{ me }", accept=accept)
    assert (response.status_code, response.headers["content-type"]) == (200, f"{media_type}; charset=utf-8")
    assert (await site.post("{ mee }", accept=accept)).status_code == status_of_invalid


async def test_a_content_types_parameters(site):
    for parameters, status in [(' Charset="UTF-8"', 200), ("a*=1;a*0=1", 200), ("charset=latin-1", 415)]:
        response = await site.post("{ me }", **{"content-type": f"application/json;{parameters}"})
        assert response.status_code == status


async def test_malformed_requests(site):
    for body in ("", "{", "[]", "{}", '{"query":1}', '{"query":"{me}","variables":[]}', b'{"query":"\xff"}'):
        response = await site.http.post(site.url, content=body)
        assert (response.status_code, response.json()["errors"][0]["extensions"]) == (
            400,
            {"code": "INVALID_INPUT"},
        )
    assert (await site.http.get(site.url + "?query=%ff")).status_code == 400
    assert (await site.http.put(site.url)).status_code == 405
    assert (await site.post("{ me }", accept="text/html")).status_code == 406
    assert "WebSocket" in (await site.post("subscription { flood }")).text


async def test_a_body_saved_with_a_byte_order_mark(site):
    response = await site.http.post(site.url, content='{"query":"{me}"}\r\n'.encode("utf-8-sig"))
    assert response.json() == {"data": {"me": "ann"}}


async def test_get_runs_queries_and_never_mutations(site):
    document = 'query Q($v: String!) { text(value: $v) } mutation M { write(text: "a") }'
    parameters = {"query": document, "variables": '{"v":"é +"}'}
    response = await site.http.get(site.url, params={**parameters, "operationName": "Q"})
    assert (response.json(), response.headers["cache-control"]) == ({"data": {"text": "é +"}}, "no-store")
    for accept in ("*/*", "text/event-stream"):
        refused = await site.http.get(
            site.url, params={**parameters, "operationName": "M"}, headers={"accept": accept}
        )
        assert refused.status_code == 405
    assert site.world.written == []


async def test_what_a_page_can_post_without_a_preflight_is_refused(site):
    for kind in ("", "text/plain", "text/plain; application/json", "application/x-www-form-urlencoded"):
        headers = {"content-type": kind, "authorization": "", "cookie": "user=ann"}
        assert (await site.post('mutation { write(text: "a") }', **headers)).status_code == 415
    assert site.world.written == []


async def test_authentication_and_cors():
    async with serving(allowed_origins=[APP + "/"]) as site:
        for token in ("", "eve", "ann -1"):
            response = await site.post("{ me }", authorization=token, origin=APP)
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
            assert response.headers["access-control-allow-origin"] == APP
        assert (await site.post("{ me }", authorization="away")).status_code == 503
        for origin in (APP, APP + ".org", "null"):
            asked = {"origin": origin, "access-control-request-headers": "authorization"}
            granted = (await site.http.options(site.url, headers=asked)).headers
            assert granted.get("access-control-allow-origin") == (APP if origin == APP else None)
            assert granted["access-control-allow-headers"] == "authorization"


async def test_any_origin_never_means_with_cookies():
    async with serving(allowed_origins=["*"]) as site:
        headers = (await site.post("{ me }", origin=APP)).headers
        assert (headers["access-control-allow-origin"], headers.get("access-control-allow-credentials")) == (
            "*",
            None,
        )


async def test_request_ids(site):
    async def answered(given):
        return (await site.post("{ me }", **{"x-request-id": given})).headers["x-request-id"]

    assert await answered("trace-1") == "trace-1"
    made = {await answered(given) for given in ("", "a b", "x" * 200)}
    assert [len(each) for each in made] == [24] * 3


async def test_observations(site):
    for query in ("{ me }", 'mutation { write(text: "") }', "{"):
        await site.post(query)
    assert site.observed == [("query", None), ("mutation", "FORBIDDEN"), ("request", "INVALID_INPUT")]


def routed(endpoint):
    return Starlette(routes=[Route("/graphql/", endpoint), WebSocketRoute("/graphql/", endpoint)])


def mounted(endpoint):
    app = FastAPI()
    app.mount("/graphql", endpoint)
    return app


@pytest.mark.parametrize("host", [routed, mounted])
async def test_inside_another_application(host, transport):
    async with serving(host) as site:
        assert await site.ask(transport, "{ me }") == {"data": {"me": "ann"}}
