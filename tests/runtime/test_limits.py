import asyncio

import pytest
from runtime.library import schema
from runtime.served import read, serving, subscribe
from taskinbox.graph.runtime import Executor, QueryLimits, RequestError


def repeated(count, text):
    return " ".join(text.replace("%", str(index)).replace("^", str(index + 1)) for index in range(count))


def bomb(spread):
    return repeated(60, f"fragment F% on Book {{ {spread} }}") + " fragment F60 on Book { id }"


PAGES = "query($n: Int) { books(first: $n) { nodes { author { books(first: $n) { id title } } } } }"
TOO_MUCH = [
    ("size in bytes", "{ me }" + " " * 2**20, None),
    ("tokens", "{" + repeated(2_000, "a%: me") + "}", None),
    ("tokens", "{ me }" + "#\n" * 6_000, None),
    ("depth", "{ book {" + "sequel {" * 19 + "id" + "}" * 21, None),
    ("depth", "{ book {" + "sequel {" * 1_000 + "id" + "}" * 1_002, None),
    ("depth", "{ book { ...F0 } }" + bomb("sequel { ...F^ }"), None),
    ("overlaps", "{ book { ...F0 } }" + bomb("...F^ ...F^"), None),
    ("overlaps", "{ me }" + bomb("...F^ ...F^"), None),
    ("overlaps", "{" + "me " * 2_000 + "}", None),
    (
        "selections",
        "{" + repeated(60, "a%: book { ...F }") + "} fragment F on Book {" + repeated(60, "a%: id") + "}",
        None,
    ),
    ("cost", "{" + repeated(300, "a%: me") + "}", None),
    (
        "cost",
        "{"
        + repeated(50, "a%: __schema { types { fields { ...F } } }")
        + "} fragment F on __Field {"
        + repeated(50, "a%: name")
        + "}",
        None,
    ),
    ("cost", PAGES, {"n": 400}),
    ("cost", PAGES.replace("Int", "Int = 400"), None),
    ("cost", "{ books(first: 300) { nodes { dear } } }", None),
    ("cost", "mutation($ids: [ID!]!) { reprint(ids: $ids) { totalCount } }", {"ids": ["b0"] * 3_000}),
]


async def test_each_limit_is_refused_by_name(site, transport):
    for name, query, variables in TOO_MUCH:
        [error] = (await site.ask(transport, query, variables))["errors"]
        assert error["extensions"] == {"code": "LIMIT_EXCEEDED"}, query[:60]
        assert name in error["message"], query[:60]


async def test_queries_at_the_limits_pass(site):
    for query, variables in [
        (PAGES, {"n": 200}),
        ("{ book(number: 3) {" + "sequel {" * 18 + "id" + "}" * 20, None),
        ("mutation($ids: [ID!]!) { reprint(ids: $ids) { nodes { id } } }", {"ids": ["b0"] * 200}),
    ]:
        assert "errors" not in await site.ask("http", query, variables)


@pytest.mark.parametrize(
    ("query", "variables", "cost"),
    [
        ("{ books { totalCount nodes { id a: id } } }", None, 1_002 + 50 * 2),
        (
            "{ books(first: 3) { nodes { id ... { id } sequel { id } title @skip(if: true) } } }",
            None,
            1_001 + 3 * 102,
        ),
        (PAGES, {"n": 10}, 1_001 + 10 * 2 + 100 * 2),
        (PAGES, {"n": -10}, 1_001 + 2 + 2),
        (PAGES, None, 1_001 + 50 * 2 + 100 * 2),
        ("mutation { reprint(ids: [1, 2]) { nodes { dear } } }", None, 1_001 + 2 * 1_100),
        ("query($f: Filter) { described(filter: $f) }", {"f": {"text": "", "in": ["PROSE"] * 9}}, 1_009),
    ],
)
def test_the_cost_of_a_query(query, variables, cost):
    Executor(schema, QueryLimits(cost=cost)).prepare(query, variables)
    with pytest.raises(RequestError, match="LIMIT_EXCEEDED"):
        Executor(schema, QueryLimits(cost=cost - 1)).prepare(query, variables)


async def test_aliases_cannot_multiply_a_large_value_without_bound():
    async with serving(limits=QueryLimits(response_json_bytes=10_000)) as site:
        for count, passes in ((9, True), (11, False)):
            query = "query($v: JSON) {" + repeated(count, "a%: json(value: $v)") + "}"
            assert ("LIMIT_EXCEEDED" not in (await site.post(query, {"v": "x" * 1_000})).text) is passes


async def test_a_body_of_unstated_length_is_cut_off(site):
    async def chunks():
        for _ in range(20):
            yield b" " * 2**16

    assert (await site.http.post(site.url, content=chunks())).status_code == 413


async def test_subscriptions_on_a_socket_are_counted():
    query = "subscription { changes { cursor } }"
    async with serving(limits=QueryLimits(subscriptions_per_socket=2)) as site, site.socket() as client:
        for name in "abc":
            await subscribe(client, query, name=name)
        refusal = read(await client.recv())
        assert (refusal["id"], refusal["payload"][0]["extensions"]) == ("c", {"code": "LIMIT_EXCEEDED"})
        await client.send('{"type":"complete","id":"a"}')
        await subscribe(client, "{ me }", name="a")
        assert read(await client.recv())["payload"] == {"data": {"me": "ann"}}


async def test_requests_beyond_those_in_flight_are_refused():
    async with serving(limits=QueryLimits(requests_in_flight=1)) as site:
        slow = asyncio.create_task(site.post("{ slow }"))
        await site.world.listening.wait()
        response = await site.post("{ me }")
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        assert (await site.ask("socket", "{ me }"))["errors"][0]["extensions"] == {"code": "UNAVAILABLE"}
        site.world.gate.set()
        await slow
        assert (await site.post("{ me }")).status_code == 200
