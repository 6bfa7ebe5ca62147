"""A loop for each endpoint: it leases due queues, sends their first events, and records the outcomes."""

import asyncio
import logging
import random
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from datetime import timedelta
from typing import Self
from uuid import uuid4

from ...storage import webhooks as stored
from ...storage.connections import Unavailable
from ...storage.statements import Row
from ...storage.webhooks import Outcome
from ..background import Bell, keep_doing, log_fault
from ..engine import Engine
from ..feed_cursors import Position
from ..node import Node
from ..records import EVENT, Event
from .endpoints import InvalidWebhook, Webhook
from .requests import Rebuff, Sender, body_of

# Beyond a request's timeout, for recording its outcome. After that another node takes the queue over.
LEASE_MARGIN = timedelta(seconds=10)
POLL_SECONDS = 1.0
# On stopping: how long requests get to finish, and then how long to try to record them.
GRACE_SECONDS, CLOSING_SECONDS = 2.0, 2.0

log = logging.getLogger("taskinbox.webhooks")


class Webhooks:
    """Delivers while it is entered: `async with engine, Webhooks(engine, [Webhook(...)])`."""

    def __init__(self, engine: Engine, endpoints: Sequence[Webhook]) -> None:
        if len({each.name for each in endpoints}) < len(endpoints):
            raise InvalidWebhook("name", "must differ from the others'")
        self._node, self._endpoints = engine.node, endpoints
        self._couriers = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as couriers:
            for endpoint in self._endpoints:
                await self._node.feed.head_now()
                await stored.lock(self._node.database, endpoint.name)
                couriers.push_async_callback(Courier(self._node, endpoint).stop)
            self._couriers = couriers.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._couriers.aclose()


class Courier:
    """Uses one database connection at most, and none while it waits for an answer."""

    def __init__(self, node: Node, webhook: Webhook) -> None:
        self._node, self._webhook = node, webhook
        self._conditions, self._sender = webhook.conditions(), Sender(webhook)
        self._requests: dict[asyncio.Task[Outcome], Outcome] = {}
        """Each with the outcome that hands its queue back untried."""
        self._collected: Position | None = None
        self._bell = Bell()
        node.feed.bells.add(self._bell)
        doing = f"The webhook {webhook.name}"
        self._loop = asyncio.create_task(keep_doing(doing, self._turn), name=doing)

    async def stop(self) -> None:
        self._node.feed.bells.discard(self._bell)
        self._loop.cancel()
        await asyncio.wait([self._loop])
        if self._requests:
            await asyncio.wait(self._requests, timeout=GRACE_SECONDS)
            for request in self._requests:
                request.cancel()
            await asyncio.wait(self._requests)
            # Where this fails, the leases run out by themselves.
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(CLOSING_SECONDS):
                    await self._exchange(0)
        await self._sender.close()

    async def _turn(self) -> None:
        finished = sum(request.done() for request in self._requests)
        room = self._webhook.concurrency - len(self._requests) + finished
        if not finished and self._collected == self._node.feed.position:
            until = await stored.until_due(self._node.database, self._webhook.name) if room else None
            if until is None or until > timedelta(0):
                await self._bell.wait(min(until.total_seconds(), POLL_SECONDS) if until else POLL_SECONDS)
                return
        await self._exchange(room)

    async def _exchange(self, room: int) -> None:
        """Record the finished requests, queue new events, and begin this many requests at most."""
        webhook, position, lease = self._webhook, self._node.feed.position, uuid4().hex
        finished = {
            request: untried if request.cancelled() else request.result()
            for request, untried in self._requests.items()
            if request.done()
        }
        async with self._node.database.transaction() as link:
            await stored.lock(link, webhook.name)
            more = position != self._collected and await stored.collect(link, webhook.name, self._conditions)
            if finished:
                await stored.settle(link, webhook.name, list(finished.values()))
            term = webhook.timeout + LEASE_MARGIN
            leased = await stored.lease_due(link, webhook.name, EVENT, self._conditions, lease, term, room)
        self._collected = None if more else position
        for request in finished:
            del self._requests[request]
        for row in leased:
            self._begin(row, lease)

    def _begin(self, row: Row, lease: str) -> None:
        tenant, workflow_id, last_number, failures, result_json, *fields = row
        if fields[0] is None:
            untried, event = Outcome(tenant, workflow_id, lease, last_number + 1), None
        else:
            event = Event(*fields)
            untried = Outcome(tenant, workflow_id, lease, event.number, failures)
        request = asyncio.create_task(self._deliver(untried, event, result_json))
        request.add_done_callback(lambda _: self._bell.ring())
        self._requests[request] = untried

    async def _deliver(self, untried: Outcome, event: Event | None, result_json: str | None) -> Outcome:
        if event is None:
            return untried
        try:
            rebuff = await self._sender.send(event.id, body_of(event, result_json))
        except Exception as fault:
            log_fault(f"The webhook {self._webhook.name}", fault)
            rebuff = Rebuff(type(fault).__name__)
        if rebuff is None:
            return untried._replace(first_number=event.number + 1, failures=0)
        failures, wait = untried.failures + 1, self._wait(untried.failures, rebuff)
        log.log(
            logging.ERROR if wait is None else logging.WARNING,
            "The webhook %s did not take %s on try %d: %s. %s",
            *(self._webhook.name, event.id, failures, rebuff.reason),
            "It waits for `taskinbox webhooks replay`." if wait is None else "It will be tried again.",
        )
        return untried._replace(failures=failures, failure_reason=rebuff.reason, wait=wait)

    def _wait(self, earlier_failures: int, rebuff: Rebuff) -> timedelta | None:
        if earlier_failures >= len(self._webhook.retries):
            return None
        # Spread out, so that what failed together does not come back together.
        return max(self._webhook.retries[earlier_failures] * random.uniform(1, 1.2), rebuff.retry_after)
