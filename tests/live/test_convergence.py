"""Two servers, many writers and clients that come and go: every list ends as a fresh query gives it."""

import asyncio
import random
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, suppress
from datetime import timedelta
from uuid import uuid4

from support.clients import api_at
from support.live import BOSS, ROW, Office, changes_of, gist, over_sse, over_websocket
from support.nodes import nodes
from support.waiting import until
from taskinbox.engine import Refusal

SEED = 2027
ROLES = {"ann": ["a"], "bob": ["a", "b"], "cy": ["c"], "di": ["d"], "eve": []}
FILTERS = [None, None, {"priority": {"gte": 50}}, {"claimed": False}, {"data": [{"key": "size", "gte": 5}]}]


class World:
    def __init__(self, apis):
        self.apis, self.tasks = apis, []
        self.entitled = defaultdict(set)
        """Whom the writers ever let see each task."""

    def client(self, chance, user, tenant="default"):
        rights = {"permissions": BOSS} if user == "boss" else {"roles": ROLES[user]}
        return chance.choice(self.apis).user(user, tenant=tenant, **rights)

    def entitle(self, task, roles, users):
        named = {user for user, held in ROLES.items() if user in users or set(held) & set(roles)}
        self.entitled[task.id] |= {(task.tenant, user) for user in {"boss", *named} - set(task.excluded)}

    def assignment(self, chance):
        return {"roles": chance.sample("abcd", 1), "users": chance.sample([*ROLES], chance.randint(0, 1))}

    async def open(self, chance, office):
        to = self.assignment(chance)
        task = await office.open(**to, exclude=chance.choice([[], ["bob"]]), size=chance.randint(1, 9))
        self.entitle(task, **to)
        return task

    async def command(self, chance):
        task, to = chance.choice(self.tasks), self.assignment(chance)
        user = chance.choice(sorted(self.entitled[task.id]))[1]
        key, soon = {"idempotencyKey": uuid4().hex}, task.created_at + timedelta(seconds=5)
        user, mutation, input = chance.choice(
            [
                (user, "taskClaim", {}),
                (user, "taskClaim", {"lease": "PT1S"}),
                (user, "taskUnclaim", {}),
                (user, "taskSnooze", {"until": soon.isoformat()}),
                (user, "taskComplete", {"decision": "spoil", **key}),
                (user, "taskComplete", {"decision": "finish", "wait": False, **key}),
                ("boss", "taskUpdate", {"priority": chance.randint(0, 100)}),
                *[("boss", "taskReassign", {"to": to, **key})] * 2,
            ]
        )
        payload = await self.client(chance, user, task.tenant).attempt(mutation, id=task.id, **input)
        if mutation == "taskReassign" and not payload["userErrors"]:
            self.entitle(task, **to)

    async def write(self, chance, engine):
        for _ in range(12):
            self.tasks.append(
                await self.open(chance, Office(engine, chance.choice(["default"] * 4 + ["acme"])))
            )
            for _ in range(6):
                await self.command(chance)

    async def write_out_of_order(self, chance, engine, application):
        for _ in range(12):
            async with application.begin() as connection:
                late = Office(engine, within=connection)
                task = await self.open(chance, late)
                with suppress(Refusal):
                    await late.boss.update_task(chance.choice(self.tasks or [task]).id, priority=99)
                # Written later, but committed and given its place in the feed sooner.
                self.tasks.append(await self.open(chance, Office(engine)))
                await engine.node.feed.head_now()
            self.tasks.append(task)


class Follower:
    """Drops its connection after a few messages, and goes on from its cursor at any node."""

    def __init__(self, world, chance, user, tenant="default"):
        self.world, self.chance, self.who = world, chance, (tenant, user)
        self.cursor, self.connections = None, 0

    def client(self):
        return self.world.client(self.chance, self.who[1], self.who[0])

    async def follow(self, query, **variables):
        while True:
            subscribe = self.chance.choice([over_sse, over_websocket])
            async with subscribe(self.client(), query, after=self.cursor, **variables) as stream:
                self.connections += 1
                for _ in range(self.chance.randint(1, 25)):
                    try:
                        message = await stream.next()
                    except TimeoutError:  # Nothing has changed for this client.
                        break
                    await self.take(message)
                    self.cursor = message["cursor"]
                if subscribe is over_websocket:
                    stream.socket.transport.abort()
            await asyncio.sleep(self.chance.random() / 10)


class ListFollower(Follower):
    async def begin(self, field):
        self.field, self.filter = field, self.chance.choice(FILTERS)
        self.told = set()
        self.rows, self.cursor = await self.query()
        return self.follow(changes_of(field), filter=self.filter)

    async def query(self):
        query = f"""query($filter: TaskFilter) {{
            list: {self.field}(filter: $filter, first: 200) {{ liveCursor edges {{ {ROW} }} }} }}"""
        found = (await self.client().ask(query, filter=self.filter))["list"]
        return {edge["node"]["id"]: edge for edge in found["edges"]}, found["liveCursor"]

    async def take(self, change):
        kind, id = gist(change)
        assert kind != "RESYNC", "reading again would hide a lost change"
        self.told.add(id)
        if kind == "UPSERT":
            self.rows[id] = change["edge"]
        else:
            self.rows.pop(id, None)

    async def is_current(self):
        return (await self.query())[0] == self.rows


class Auditor(Follower):
    async def begin(self):
        self.seen, self.cursor = [], (await self.client().ask("{ liveCursor }"))["liveCursor"]
        return self.follow("subscription($after: String) { events(after: $after) { id type cursor } }")

    async def take(self, event):
        self.seen.append(event)


async def test_every_list_converges_and_nobody_learns_an_id(engine, database_url, application, clock):
    def chance(*purpose):
        return random.Random(repr((SEED, *purpose)))

    async with AsyncExitStack() as stack:
        servers = stack.enter_context(nodes(2, database_url, cursor_lifetime="90d"))
        world = World([await stack.enter_async_context(api_at(each.graphql_url)) for each in servers])
        group, following, lists = await stack.enter_async_context(asyncio.TaskGroup()), [], []
        stack.callback(lambda: [each.cancel() for each in following])
        auditor = Auditor(world, chance("audit"), "boss")
        following.append(group.create_task(await auditor.begin()))

        async def join(users, tenant="default"):
            for user in users:
                for field in ("inbox", "tasks"):
                    lists.append(ListFollower(world, chance(len(lists)), user, tenant))
                    following.append(group.create_task(await lists[-1].begin(field)))

        await join([*ROLES, "boss"])
        await join(["bob"], "acme")
        for half in range(2):
            await asyncio.gather(
                *(world.write(chance("write", half, number), engine) for number in range(3)),
                world.write_out_of_order(chance("late", half), engine, application),
                join(ROLES),
            )
            # Ends all snoozes and leases. The second time, the first half's tasks also expire.
            await clock.advance(days=20)
            await engine.await_idle()
            for each in lists:
                await until(each.is_current, f"the {each.field} of {each.who}")

        stored = await clock.sql(
            "SELECT array_agg('event_' || substr(workflow_id, 10) || '_' || number ORDER BY position)"
            " FROM taskinbox.events WHERE tenant = 'default' AND private_to IS NULL"
        )
        await until(lambda: len(auditor.seen) >= len(stored))
    assert [event["id"] for event in auditor.seen] == stored
    assert [(each.who, id) for each in lists for id in each.told if each.who not in world.entitled[id]] == []
    kinds = Counter(event["type"] for event in auditor.seen)
    assert (
        min(kinds[f"TASK_{each}"] for each in ("CLAIMED", "REASSIGNED", "COMPLETION_REJECTED", "EXPIRED")) > 3
    )
    assert sum(each.connections for each in lists) > 2 * len(lists)
