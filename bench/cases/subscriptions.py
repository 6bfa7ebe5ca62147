"""From a command to its arrival at one subscriber, for each subscription, over a socket and in Python."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from typing import Any, NamedTuple

from taskinbox.engine import Engine

from ..clients.http import connections
from ..clients.sockets import subscribe
from ..measuring import Timings, WrongAnswer, require
from .mutation_list import CLAIM, COMMENT, MUTATIONS, Mutation
from .mutations import WARM_UP, check, prepare, request_of
from .pages import FIELDS

PATIENCE_SECONDS, QUIET_SECONDS = 30, 0.05
_CANCEL = next(each for each in MUTATIONS if each.field == "workflowCancel")
_CHANGE = f"kind cursor edge {{ node {{ {FIELDS} }} }}"


class Subscription(NamedTuple):
    name: str
    selection: Callable[[Any], str]
    watch: Callable[[Any, Any], Any]
    cause: Mutation
    expected: Callable[[Any], str]
    """A text that the result must hold, in both forms."""
    greets: bool = True


SUBSCRIPTIONS = [
    Subscription(
        "taskChanged",
        lambda it: f'(id: "{it.task}") {{ {FIELDS} }}',
        lambda c, it: c.watch_task(it.task),
        CLAIM,
        lambda _: CLAIM.expected,
    ),
    Subscription(
        "workflowChanged",
        lambda it: f'(id: "{it.workflow}") {{ id status }}',
        lambda c, it: c.watch_workflow(it.workflow),
        _CANCEL,
        lambda _: _CANCEL.expected,
    ),
    Subscription(
        "inboxChanged", lambda _: f"{{ {_CHANGE} }}", lambda c, _: c.watch_inbox(), CLAIM, lambda it: it.task
    ),
    Subscription(
        "tasksChanged", lambda _: f"{{ {_CHANGE} }}", lambda c, _: c.watch_tasks(), CLAIM, lambda it: it.task
    ),
    Subscription(
        "inboxCountChanged",
        lambda _: "",
        lambda c, _: c.watch_inbox_count(),
        _CANCEL,
        lambda it: str(it.made),
    ),
    Subscription(
        "commentAdded",
        lambda it: f'(taskId: "{it.task}") {{ node {{ body }} }}',
        lambda c, it: c.watch_comments(it.task),
        COMMENT,
        lambda _: COMMENT.expected,
        greets=False,
    ),
    Subscription(
        "events",
        lambda _: "{ type taskId }",
        lambda c, _: c.watch_events(),
        CLAIM,
        lambda it: it.task,
        greets=False,
    ),
]


async def _time(subscription, subjects, listen, cause):
    """`listen(subject, receive)` subscribes anew, and gives the function that ends it."""
    timings = Timings()

    async def round_trip(subject, results):
        await cause(subject)
        return await results.get()

    for left, subject in reversed(list(enumerate(subjects))):
        subject.made, results = left, asyncio.Queue()
        end = await listen(subject, results.put_nowait)
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                if subscription.greets:
                    await results.get()
                await asyncio.sleep(QUIET_SECONDS)
                result = await timings.of(round_trip(subject, results))
        finally:
            end()
        right = not isinstance(result, WrongAnswer) and subscription.expected(subject) in repr(result)
        require(right, "The subscriber got something else", result)
    return Timings(timings[WARM_UP:])


async def _over_socket(server, subscription, boss, subjects):
    async def listen(subject, receive):
        query = f"subscription {{ {subscription.name}{subscription.selection(subject)} }}"
        return (await subscribe(server.port, boss, query, receive)).close

    async def cause(subject):
        check(subscription.cause, await connection.send(request_of(subscription.cause, boss, subject)))

    async with connections(server.port) as [connection]:
        return await _time(subscription, subjects, listen, cause)


async def _in_python(url, subscription, boss, subjects):
    async def forward(subject, receive):
        async with aclosing(subscription.watch(caller, subject)) as results:
            async for result in results:
                receive(result)

    async def listen(subject, receive):
        return watchers.create_task(forward(subject, receive)).cancel

    async with Engine(url) as engine, asyncio.TaskGroup() as watchers:
        caller = engine.acting_as(boss)
        return await _time(subscription, subjects, listen, lambda it: subscription.cause.call(caller, it))


async def subscriptions(rig):
    url, cells, count = await rig.large(), {}, WARM_UP + rig.sized(40, 5)
    prepared = {each: await prepare(url, each.cause, count) for each in rig.chosen(SUBSCRIPTIONS)}
    async with rig.server(url) as server:
        for each in prepared:
            timings = await _over_socket(server, each, *prepared[each])
            cells[each.name] = timings.cells("WebSocket")
    for each in rig.chosen(SUBSCRIPTIONS):
        timings = await _in_python(url, each, *await prepare(url, each.cause, count))
        rig.report.row(
            "Subscriptions", {"Subscription": each.name, **cells[each.name], **timings.cells("Python")}
        )
