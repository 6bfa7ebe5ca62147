"""Each limit at its default is refused by name on each transport, and real screens stay within them."""

import asyncio
import json

import pytest
import pytest_asyncio
from api.documents import Spelt, request
from api.office import ANY_OBJECT, CLERKS, NO_TASK, Office, on_the_module_loop, one_step
from api.scene import CASE, refusals_in
from api.transports import TRANSPORTS, event_stream, get, post, socket
from graphql import get_introspection_query
from support.clients import api_at
from support.nodes import TASKINBOX, Node
from support.operations import USER_ERRORS, error_code, key
from support.sites import listening
from taskinbox.engine import Identity, LimitExceeded
from taskinbox.server import graphql_app
from websockets import ConnectionClosed

pytestmark = on_the_module_loop

KIB = 1024
QUICKLY_SECONDS = 5
# In all its life the node may take 400 MiB of data, and a minute of CPU time.
CAPPED = ["sh", "-c", f'ulimit -d {400 * KIB} && ulimit -t 60 && exec "$@"', "sh", *TASKINBOX, "serve"]
ROW = """id version title description status priority step definitionKey claimedBy claimExpiresAt createdAt
    dueAt snoozedUntil actions data assignment { users roles queues } subject { type key version }"""
FIELD = """key label description format required currency pattern patternMessage hints value
    options { value label }"""
FORM = f"""form {{ title schema uiSchema values
    fields {{ {FIELD} fields {{ {FIELD} fields {{ {FIELD} }} }} }} }}"""
DETAIL = f"""{ROW} dataFields {{ {FIELD} }} decisions {{ name label {FORM} }}
    draft {{ decision payload savedAt }} workflow {{ id title status startedBy }}
    history {{ nodes {{ id type at actor details }} }}"""
PAGE = "pageInfo { hasNextPage endCursor } totalCount liveCursor"


def names(count):
    return [f"n{number}" for number in range(count)]


def nested(depth):
    return {"a": nested(depth - 1)} if depth > 1 else {}


def inside(fields, selection="id"):
    """Each of the fields within the one before."""
    opened = fields.split(", ")
    return "".join(f"{{ {field} " for field in opened) + f"{{ {selection} }}" + " }" * len(opened)


def command(mutation, **input):
    return request(f"mutation {mutation}", {"input": input}, USER_ERRORS)


def creating(**input):
    return command(
        "taskCreate",
        **{"title": "A", "assign": CLERKS, "decisions": [{"name": "ok"}], "idempotencyKey": key(), **input},
    )


def plain(query, **variables):
    return json.dumps({"query": query, "variables": variables})


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def capped_site(site):
    with Node(site.url, command=CAPPED) as node:
        async with api_at(node.graphql_url) as api:
            yield site._replace(api=api)
        assert node.stop() == 0


@pytest.fixture
def capped(capped_site):
    """An office on a real server, which cannot afford to take in what it should refuse."""
    return Office(capped_site)


async def each_is_refused(office, send, cases):
    async with office.unchanged():
        for text, code, words in cases:
            async with asyncio.timeout(QUICKLY_SECONDS):
                [(found, message)] = refusals_in(await send(office.meg, text))
            assert (found, words in message) == (code, True), (words, message)


@pytest.mark.parametrize("send", TRANSPORTS["mutation"])
async def test_each_limit_is_refused_by_name(capped, send):
    deciding = {"id": await capped.task(), "decision": "other", "idempotencyKey": "1"}
    around = inside("task(id: 1)" + ", workflow, tasks(first: 1), nodes" * 7)
    cases = [
        (
            command("taskComplete", payload={"a": "x" * 256 * KIB}, **deciding),
            "INVALID_PAYLOAD",
            "larger than 262144 bytes",
        ),
        (command("taskComplete", payload=nested(65), **deciding), "INVALID_PAYLOAD", "more than 64 levels"),
        (
            command("taskSaveDraft", id=deciding["id"], payload=nested(65)),
            "INVALID_PAYLOAD",
            "more than 64 levels",
        ),
        (command("definitionPublish", source=CASE + "#" * 256 * KIB), "INVALID_DEFINITION", "262,144 bytes"),
        (command("taskBulkClaim", items=[{"id": NO_TASK}] * 201), "INVALID_INPUT", "at most 200 tasks"),
        (creating(data={"a": "x" * 256 * KIB}), "INVALID_INPUT", "data: The data is larger than 262144"),
        (creating(title="x" * 256), "INVALID_INPUT", "title is longer than 255"),
        (creating(idempotencyKey="x" * 256), "INVALID_INPUT", "idempotencyKey is longer than 255"),
        (creating(description="x" * 10_001), "INVALID_INPUT", "description is longer than 10000"),
        (
            creating(assign={"users": names(50), "roles": names(51)}),
            "INVALID_INPUT",
            "more than 100 principals",
        ),
        (creating(exclude=names(101)), "INVALID_INPUT", "exclude names more than 100"),
        (request("query inbox", {"first": 201}, "nodes { id }"), "LIMIT_EXCEEDED", "200"),
        (request("query inbox", {"filter": {"steps": names(1001)}}, "totalCount"), "LIMIT_EXCEEDED", "1000"),
        (plain(around), "LIMIT_EXCEEDED", "depth is over the limit of 20"),
        (
            plain("{" + " a: __typename" * 2000 + "}"),
            "LIMIT_EXCEEDED",
            "tokens in the query is over the limit of 5000",
        ),
    ]
    await each_is_refused(capped, send, cases)


@pytest.mark.parametrize("send", TRANSPORTS["mutation"])
async def test_small_inputs_that_unfold_to_huge_ones_are_refused(capped, send):
    anchors = ", ".join(f"&a{n + 1} [*a{n}, *a{n}]" for n in range(40))
    fragments = " ".join(f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }}" for n in range(60))
    repeating = {"type": "object", "properties": {"a": {"items": {"pattern": "^(a+)+$"}}}}
    id = await capped.task(decisions=[{"name": "ok", "payloadSchema": repeating}])

    def completing(payload):
        return command("taskComplete", id=id, payload=payload, idempotencyKey="1")

    cases = [
        (command("definitionPublish", source=f"[&a0 x, {anchors}]"), "INVALID_DEFINITION", "aliases"),
        (command("definitionPublish", source="[" * 200_000), "INVALID_DEFINITION", "depth"),
        (plain(f"{{ ...f0 }} {fragments} fragment f60 on Query {{ liveCursor }}"), "LIMIT_EXCEEDED", "limit"),
        (plain("{a" * 400_000), "LIMIT_EXCEEDED", "limit"),
        (completing({"a": ["a" * 4000 + "b"] * 60}), "INVALID_PAYLOAD", "not valid"),
        (completing({"a": Spelt("1e999999999")}), "INVALID_PAYLOAD", "exponent"),
    ]
    await each_is_refused(capped, send, cases)


async def test_a_request_of_over_a_mebibyte_is_refused(capped):
    text = creating(description="x" * KIB * KIB)
    for send in (post, event_stream):
        await each_is_refused(capped, send, [(text, "LIMIT_EXCEEDED", "bytes is over the limit of 1048576")])
    with pytest.raises(ConnectionClosed, match=r"1009 .* 1048576 bytes"):
        await socket(capped.meg, text)


async def test_a_token_has_a_thousand_roles_and_queues_on_every_transport(capped):
    full, over = (capped.user("ann", roles=["clerks", *names(499)], queues=names(n)) for n in (500, 501))
    await capped.task()
    counting, reason = plain("{ inbox { totalCount } }"), "limit of 1,000 roles and queues"
    for send in TRANSPORTS["query"]:
        assert await send(full, counting) == {"data": {"inbox": {"totalCount": 1}}}
    for send in (post, get, event_stream):
        [(code, message)] = refusals_in(await send(over, counting))
        assert (code, reason in message) == ("UNAUTHENTICATED", True)
    with pytest.raises(ConnectionClosed, match=f"4403 .*{reason}"):
        await socket(over, counting)


async def test_so_has_an_identity_from_an_applications_own_sign_in(site):
    crowded, reason = Identity("ann", roles=names(500), queues=names(501)), "more than 1000 roles and queues"
    with pytest.raises(LimitExceeded, match=reason):
        site.engine.acting_as(crowded)

    async def authenticate(connection, authorization):
        return crowded

    async with (
        listening(graphql_app(site.engine, authenticate=authenticate)) as port,
        api_at(f"http://127.0.0.1:{port}/graphql") as api,
    ):
        for kind, text in [
            ("query", plain("{ viewer { user } }")),
            ("mutation", command("taskClaim", id=NO_TASK)),
            ("subscription", plain("subscription { inboxCountChanged }")),
        ]:
            for send in TRANSPORTS[kind]:
                [(code, message)] = refusals_in(await send(api.user("ann"), text))
                assert (code, reason in message) == ("LIMIT_EXCEEDED", True), (kind, send)


@pytest.mark.parametrize("send", TRANSPORTS["mutation"])
async def test_a_decision_that_would_outgrow_the_state_is_rejected(capped, send):
    await capped.publish(one_step({"payload": ANY_OBJECT, "set": dict.fromkeys("abcde", "${payload.text}")}))
    _, id = await capped.start("one-step", None)
    text = command("taskComplete", id=id, payload={"text": "x" * 250 * KIB}, idempotencyKey="1")
    [(code, message)] = refusals_in(await send(capped.ann, text))
    assert (code, "state" in message) == ("COMPLETION_REJECTED", True)
    await capped.ann.run("taskComplete", id=id, payload={"text": "x" * 200 * KIB}, idempotencyKey="2")


async def test_input_at_each_limit_is_taken(office):
    widest = "\U0001f600" * 255
    users = [widest[3:] + f"{n:03}" for n in range(100)]
    subject = dict.fromkeys(["type", "key", "version"], widest)
    id = await office.task(
        title=widest,
        description="x" * 10_000,
        assign={"users": users},
        exclude=names(100),
        subject=subject,
        data=nested(64),
        idempotencyKey=widest,
    )
    assert await office.read(id, "title data assignment { users }") == {
        "title": widest,
        "data": nested(64),
        "assignment": {"users": users},
    }
    await office.user(users[0]).run(
        "taskComplete", id=id, decision="other", payload=nested(64), idempotencyKey=widest
    )


async def test_a_socket_carries_a_hundred_subscriptions(office):
    payload = {"query": "subscription { inboxCountChanged }"}
    async with office.ann.socket() as stream:
        for id in names(101):
            await stream.socket.send(json.dumps({"type": "subscribe", "id": id, "payload": payload}))
        [refused] = [each for _ in range(101) if (each := await stream.message())["type"] != "next"]
    assert "subscriptions on this socket is over the limit of 100" in refused["payload"][0]["message"]


async def test_real_screens_and_introspection_are_within_the_cost(office):
    _, id = await office.start()
    counts = " ".join(
        f'c{n}: inbox(filter: {{assignedTo: {{role: "r{n}"}}}}) {{ totalCount }}' for n in range(30)
    )
    for query in [
        get_introspection_query(
            specified_by_url=True, directive_is_repeatable=True, input_value_deprecation=True
        ),
        f"""{{ viewer {{ user roles }} savedViews {{ id name filter orderBy }} {counts}
            inbox {{ {PAGE} edges {{ cursor node {{ {ROW} }} }}
                facets(by: DEFINITION) {{ value label count }} }}
            task(id: "{id}") {{ {DETAIL}
                comments {{ totalCount nodes {{ id author body createdAt }} }} }} }}""",
        f"{{ inbox(first: 200) {{ {PAGE} edges {{ cursor node {{ {DETAIL} }} }} }} }}",
        inside("workflows, nodes", f"state tasks {{ nodes {{ {ROW} }} }} history {{ nodes {{ type at }} }}"),
        inside("definitions, nodes", f"title startForm {{ schema }} taskSteps {{ decisions {{ {FORM} }} }}"),
    ]:
        assert await office.meg.ask(query)


async def test_bulk_calls_of_two_hundred_are_within_the_cost(office):
    results = f"results {{ taskId task {{ {ROW} workflow {{ status }} }} {USER_ERRORS} }}"
    for mutation, item in [
        ("taskBulkClaim", {"lease": "PT1H"}),
        ("taskBulkReassign", {"to": {"users": names(5)}, "idempotencyKey": "1"}),
        ("taskBulkComplete", {"decision": "yes", "idempotencyKey": "1"}),
    ]:
        answer = await office.ann.run(mutation, results, items=[{"id": NO_TASK, **item}] * 200)
        assert len(answer["results"]) == 200


def aliased(count, field):
    return " ".join(f"a{n}: {field}" for n in range(count))


@pytest.mark.parametrize(
    "query",
    [
        "query($n: Int = 200) "
        + inside("tasks(first: $n), nodes, history(last: $n), nodes, task, history, nodes"),
        inside("tasks, nodes" + ", workflow, tasks, nodes" * 2, "id title"),
        inside("workflows(first: 200), nodes, tasks", aliased(2, "facets(by: STEP) { count }")),
        "{ " + aliased(300, "inbox { totalCount }") + " }",
        "{ " + aliased(6, "taskStatistics { open }") + " }",
        "{ " + aliased(30, 'validateStart(key: "expense") { valid }') + " }",
        "{ "
        + aliased(25, "tasks(first: 200) { ...page }")
        + " } fragment page on TaskConnection { nodes { history { nodes { id } } } }",
        "mutation { " + aliased(13, 'definitionPublish(input: {source: ""}) { __typename }') + " }",
        "subscription " + inside("inboxChanged, edge, node" + ", history(first: 200), nodes, task" * 3),
    ],
    ids=lambda query: query[:50],
)
async def test_abusive_queries_are_not(capped, query):
    for send in TRANSPORTS["subscription" if query.startswith("subscription") else "mutation"]:
        answer = await send(capped.meg, plain(query))
        assert error_code(answer) == "LIMIT_EXCEEDED"
        assert "cost" in answer["errors"][0]["message"]
