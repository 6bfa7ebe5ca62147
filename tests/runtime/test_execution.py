import asyncio
import random
from copy import copy

import pytest
from graphql import get_introspection_query, get_named_type, is_abstract_type, is_leaf_type
from runtime.library import BOOKS, Context, World, schema
from runtime.served import read
from taskinbox.engine.exact_json import dumps
from taskinbox.graph.runtime import Executor, QueryLimits, RequestError

CORE = schema._schema
VARIABLES = "$yes: Boolean!, $no: Boolean = false, $count: Int, $prefix: String"
ARGUMENTS = {
    "book": ["", "(number: 1)", "(number: 2)", "(number: 3)", "(number: 9)", "(number: $count)"],
    "books": ["", "(first: 1)", "(first: 0)", "(first: $count)"],
    "node": ['(id: "b0")', '(id: "b2")', '(id: "a1")', "(id: 5)"],
    "label": ["", '(prefix: "no. ")', "(prefix: $prefix)"],
    "grid": ["", "(size: null)", "(size: $count)"],
    "fail": ['(kind: "missing")', '(kind: "bug")'],
    "json": ["(value: {a: [$count, 1.5], b: $prefix})"],
    "described": ["", '(filter: {text: "a", limit: $count, in: POETRY})'],
}
LEFT_OUT = {"time", "span", "text", "slow", "guarded", "dear"}
DIRECTIVES = [""] * 12 + [
    f"@{name}(if: {value})" for name in ("skip", "include") for value in ("$yes", "$no", "true", "false")
]


class QueryWriter:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.fragments = []

    def query(self):
        body = self.selections(CORE.query_type, 4)
        uses_all = "json(value: [$yes, $no, $count, $prefix]) @skip(if: true)"
        return f"query({VARIABLES}) {{ unused: {uses_all} {body} }} {' '.join(self.fragments)}"

    def selections(self, parent, depth):
        return " ".join(self.selection(parent, depth) for _ in range(self.random.randint(1, 4)))

    def selection(self, parent, depth):
        choose = self.random.choice
        directive = choose(DIRECTIVES)
        if depth and self.random.random() < (0.7 if is_abstract_type(parent) else 0.15):
            others = CORE.get_possible_types(parent) if is_abstract_type(parent) else parent.interfaces
            on = choose([parent, *others])
            inner = self.selections(on, depth - 1)
            if choose([True, False]):
                return f"... on {on.name} {directive} {{ {inner} }}"
            self.fragments.append(f"fragment F{len(self.fragments)} on {on.name} {{ {inner} }}")
            return f"...F{len(self.fragments) - 1} {directive}"
        types = {
            name: get_named_type(field.type) for name, field in parent.fields.items() if name not in LEFT_OUT
        }
        names = [name for name, each in types.items() for _ in range(1 if is_leaf_type(each) else depth)]
        name = choose([*names, "__typename"])
        index, arguments = choose(list(enumerate(ARGUMENTS.get(name, [""]))))
        alias = f"{name.strip('_')}{index}: " if arguments or choose([True, False, False]) else ""
        leaf = name == "__typename" or is_leaf_type(types[name])
        return f"{alias}{name}{arguments} {directive} " + (
            "" if leaf else f"{{ {self.selections(types[name], depth - 1)} }}"
        )


async def run(query, variables=None, world=None, user="ann", executor=None):
    executor = executor or Executor(schema)
    return read(
        (await executor.execute(executor.prepare(query, variables), Context(user, world or World()))).body
    )


async def run_stock(query, variables=None, world=None):
    return await schema.execute(query, variables, Context("ann", world or World()))


def nulled_place(data, path):
    """Where an error's null came to rest. Which of several errors beneath it is reported is left open."""
    for length, key in enumerate(path):
        if data is None:
            return tuple(path[:length])
        data = data[key]
    assert data is None
    return tuple(path)


@pytest.mark.parametrize("batch", range(4))
async def test_results_equal_stock_execution(batch, caplog):
    caplog.set_level("CRITICAL")
    executor = Executor(schema, QueryLimits(cost=10**9))
    with_errors = without_errors = 0
    for seed in range(batch * 50, batch * 50 + 50):
        query = QueryWriter(seed).query()
        for variables in (
            {"yes": True, "count": 2, "prefix": "p"},
            {"yes": False, "no": True},
            {"yes": True, "count": None, "prefix": None},
        ):
            assert executor.prepare(query, variables).plan.covered
            ours, stock = await run(query, variables, executor=executor), await run_stock(query, variables)
            assert dumps(ours["data"]) == dumps(read(dumps(stock.data))), (seed, query)
            places = {nulled_place(ours["data"], error["path"]) for error in ours.get("errors", [])}
            assert places == {nulled_place(stock.data, error.path) for error in stock.errors or []}, seed
            located = {tuple(error.path): error.formatted["locations"] for error in stock.errors or []}
            for error in ours.get("errors", []):
                if error["extensions"]["code"] != "INVALID_INPUT":
                    assert error["locations"] == located.get(tuple(error["path"]), error["locations"])
            with_errors += bool(places)
            without_errors += not places
    assert min(with_errors, without_errors) > 20


@pytest.mark.parametrize(
    "value",
    [
        None,
        {"text": "a"},
        {"text": "a", "limit": 1.0, "in": "POETRY", "since": "2030-01-01T00:00:00+02:00", "usual": "POETRY"},
        {"text": "", "in": None, "key": {"number": 1}, "nested": [{"text": "b", "nested": {"text": "c"}}]},
        {},
        [],
        {"text": None},
        {"text": 1},
        {"text": "a", "limit": None},
        {"text": "a", "limit": True},
        {"text": "a", "limit": 2**31},
        {"text": "a", "in": ["poetry"]},
        {"text": "a", "in": [None]},
        {"text": "a", "genres": []},
        {"text": "a", "key": {}},
        {"text": "a", "key": {"title": None}},
        {"text": "a", "key": {"title": "a", "number": 1}},
        {"text": "a", "nested": [{"text": "b"}, {}]},
    ],
)
async def test_variables_are_taken_and_refused_as_by_stock_execution(value):
    query = "query($f: Filter) { described(filter: $f) }"
    stock = await run_stock(query, {"f": value})
    if stock.errors:
        with pytest.raises(RequestError, match="INVALID_INPUT"):
            await run(query, {"f": value})
    else:
        assert await run(query, {"f": value}) == {"data": stock.data}


@pytest.mark.parametrize("execute", [run, run_stock])
async def test_a_batched_field_is_one_call_for_each_place(execute):
    world = World()
    query = "{ shelved { author { a: books { author { books { id } } } b: books(first: 1) { id } } } }"
    await execute(query, world=world)
    assert world.calls["books"] == 3


async def test_stock_executions_do_not_share_a_batch():
    worlds = [World(), World()]
    await asyncio.gather(
        *(run_stock("{ shelved { author { books { id } } } }", world=each) for each in worlds)
    )
    assert [world.calls["books"] for world in worlds] == [1, 1]


async def test_selected_sees_through_aliases_fragments_and_directives():
    query = """query($count: Boolean!) { books { asked ...Rows ... @include(if: $count) { n: totalCount } } }
               fragment Rows on BookConnection { nodes { id t: title inPrint @skip(if: true) } }"""
    executor = Executor(schema)
    for count, names in ((True, ["totalCount"]), (False, []), (True, ["totalCount"])):
        result = await run(query, {"count": count}, executor=executor)
        assert result["data"]["books"]["asked"] == ["asked", "nodes", *names, "id", "title"]


async def test_mutations_run_in_order_and_stop_at_a_failure():
    world = World()
    both = await run('mutation { a: write(text: "a", turns: 5) b: write(text: "b") }', world=world)
    assert both == {"data": {"a": "a", "b": "b"}}
    failed = await run('mutation { c: write(text: "c") d: write(text: "") e: write(text: "e") }', world=world)
    assert (failed["data"], failed["errors"][0]["path"]) == (None, ["d"])
    assert world.written == ["a", "b", "c"]


async def test_permission_classes_and_introspection_go_to_stock_execution():
    assert await run("{ book { guarded } }") == {"data": {"book": {"guarded": "for Ann"}}}
    refused = await run("{ book { guarded } }", user="bob")
    assert refused["errors"][0]["extensions"] == {"code": "FORBIDDEN"}
    assert await run(get_introspection_query()) == {"data": (await run_stock(get_introspection_query())).data}


async def test_the_caches_are_bounded():
    executor = Executor(schema)
    first = executor.prepare("{ me }").plan
    assert executor.prepare("{ me }").plan is first
    for number in range(1_000):
        executor.prepare(f"{{ a{number}: me }}")
    second = executor.prepare("{ me }").plan
    assert second is not first
    for number in range(40):
        executor.prepare(f"{{ a{number}: me }} # {'😀' * 100_000}")
    assert executor.prepare("{ me }").plan is not second


async def deliveries(query, books, subscribers):
    """What each of the subscribers, given as a user and variables, is sent."""
    executor, world = Executor(schema), World()

    async def follow(user, variables):
        results = executor.subscribe(executor.prepare(query, variables), Context(user, world))
        return [read(result.body) async for result in results]

    async def publish():
        for book in [*books, None]:
            world.publish(book)

    *results, _ = await asyncio.gather(*(follow(*each) for each in subscribers), publish())
    return results, world.calls


@pytest.mark.parametrize("more", ["", "related { id }"])
async def test_subscribers_share_the_rendering_of_one_object(more):
    query = f"subscription {{ changes {{ cursor book {{ title label {more} }} }} }}"
    results, calls = await deliveries(query, BOOKS[:2], [(f"user {number}", None) for number in range(20)])
    assert (calls["label"], calls["related"]) == (2, 2 if more else 0)
    for number, received in enumerate(results):
        changes = [result["data"]["changes"] for result in received]
        assert [(each["cursor"], each["book"]["label"]) for each in changes] == [
            (f"user {number}", "#0"),
            (f"user {number}", "#1"),
        ]


@pytest.mark.parametrize(
    ("field", "expected"),
    [("reader", ["ann", "bob"]), ("label(prefix: $p)", ["a0", "b0"]), ("guarded", ["for Ann", None])],
)
async def test_what_differs_between_subscribers_is_not_shared(field, expected):
    declared = "($p: String!)" if "$" in field else ""
    query = f"subscription{declared} {{ changes {{ book {{ title value: {field} }} }} }}"
    results, _ = await deliveries(query, BOOKS[:1], [("ann", {"p": "a"}), ("bob", {"p": "b"})])
    assert [result["data"]["changes"]["book"]["value"] for [result] in results] == expected


@pytest.mark.parametrize(("field", "book"), [("shelf", 2), ("related { id }", 3)])
async def test_every_subscriber_hears_of_a_failure_in_a_shared_object(field, book):
    query = f"subscription {{ changes {{ book {{ value: {field} }} }} }}"
    results, _ = await deliveries(query, [BOOKS[book]], [("ann", None), ("bob", None)])
    assert [result["errors"][0]["path"] for [result] in results] == [["changes", "book", "value"]] * 2


async def test_a_batched_field_is_fresh_for_each_event():
    query = "subscription { changes { book { author { books { id } } } } }"
    _, calls = await deliveries(query, [BOOKS[0]] * 3, [("ann", None)])
    assert calls["books"] == 3


async def test_sharing_resumes_after_many_events_that_nobody_shared():
    executor, world = Executor(schema), World()
    prepared = executor.prepare("subscription { changes { book { label } } }")
    streams = [executor.subscribe(prepared, Context("ann", world)) for _ in range(200)]

    async def publish():
        for feed in world.feeds:
            feed.put_nowait(copy(BOOKS[0]))

    await asyncio.gather(*map(anext, streams), publish())
    assert world.calls.pop("label") == 200
    world.publish(BOOKS[1])
    assert len({result.body for result in await asyncio.gather(*map(anext, streams))}) == 1
    assert world.calls["label"] <= 32
    await asyncio.gather(*(stream.aclose() for stream in streams))
