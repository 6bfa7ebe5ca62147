"""A tenant with its people, and a way to see that a refusal wrote nothing."""

import asyncio
import json
from contextlib import asynccontextmanager
from typing import NamedTuple

import asyncpg
import pytest
from support.clients import Api, api_of
from support.operations import key
from taskinbox.engine import Engine, Permission

on_the_module_loop = pytest.mark.asyncio(loop_scope="module")

EVERY_PERMISSION = [each.value for each in Permission if each != Permission.ALL_TENANTS]
NO_TASK, NO_WORKFLOW = (f"{kind}_{'0' * 28}" for kind in ("task", "workflow"))
EXPENSE = {"amount": 40, "purpose": "Taxi"}
CLERKS = {"roles": ["clerks"]}
REASON = {
    "type": "object",
    "required": ["reason"],
    "additionalProperties": False,
    "properties": {"reason": {"type": "string", "maxLength": 20}},
}
ANY_OBJECT = {"type": "object"}
DECISIONS = [
    {"name": "yes"},
    {"name": "no", "payloadSchema": REASON},
    {"name": "other", "payloadSchema": ANY_OBJECT},
]
_TABLES = "workflows tasks inbox_entries completions receipts events drafts comments absences saved_views"
# An event gets its position after it commits.
_EVERY_ROW = " UNION ALL ".join(
    f"SELECT (to_jsonb(t) - 'position')::text FROM taskinbox.{table} t WHERE tenant = $1"
    for table in [*_TABLES.split(), "definitions"]
)


def one_step(decision, result=None, **step):
    """The source of the definition `one-step`, whose task is for the clerks and has one decision."""
    task = {"id": "ask", "type": "task", "title": "Ask", "assign": CLERKS, **step}
    task["decisions"] = [{"name": "ok", "next": "done", **decision}]
    steps = [task, {"id": "done", "type": "end", "result": result}]
    return json.dumps(
        {"key": "one-step", "version": 1, "title": "One", "start": {"next": "ask"}, "steps": steps}
    )


class Site(NamedTuple):
    url: str
    engine: Engine
    api: Api
    database: asyncpg.Pool


@asynccontextmanager
async def site_on(url, query_limits=None, **options):
    async with (
        Engine(url, **options) as engine,
        api_of(engine, limits=query_limits) as api,
        asyncpg.create_pool(url, min_size=0, max_size=1) as database,
    ):
        yield Site(url, engine, api, database)


class Office:
    """`sam` starts work, `ann` and `bob` do it, `meg` manages everything, and `zoe` has no part in it."""

    def __init__(self, site, tenant=None):
        self.site, self.tenant = site, tenant or key()
        self.sam = self.user("sam", permissions=["workflows:start"])
        self.ann, self.bob = (self.user(name, roles=["clerks", "finance"]) for name in ("ann", "bob"))
        self.meg = self.user("meg", permissions=EVERY_PERMISSION)
        self.zoe = self.user("zoe")

    def user(self, name, **claims):
        return self.site.api.user(name, tenant=self.tenant, **claims)

    async def task(self, by=None, **input):
        """The id of a new task for the clerks."""
        input = {"title": "Check", "assign": CLERKS, "decisions": DECISIONS, "idempotencyKey": key(), **input}
        return (await (by or self.sam).run("taskCreate", "taskId", **input))["taskId"]

    async def start(self, definition="expense", payload=EXPENSE, by=None, **input):
        """The ids of a new workflow and of its first task."""
        input = {"key": definition, "payload": payload, "idempotencyKey": key(), **input}
        workflow = (await (by or self.sam).run("workflowStart", "workflow { id }", **input))["workflow"]["id"]
        tasks = (await self.read(workflow, "tasks { nodes { id } }"))["tasks"]["nodes"]
        return workflow, tasks[0]["id"] if tasks else None

    async def publish(self, source):
        await self.meg.run("definitionPublish", source=source)

    async def read(self, id, selection, by=None):
        """A task or a workflow, as the manager sees it unless someone else is named."""
        kind = id.partition("_")[0]
        return (
            await (by or self.meg).ask(f"query($id: ID!) {{ {kind}(id: $id) {{ {selection} }} }}", id=id)
        )[kind]

    async def history(self, id, selection="type actor"):
        nodes = (await self.read(id, f"history {{ nodes {{ {selection} }} }}"))["history"]["nodes"]
        return [tuple(node.values()) for node in nodes]

    async def rows(self):
        return sorted(text for [text] in await self.site.database.fetch(_EVERY_ROW, self.tenant))

    @asynccontextmanager
    async def unchanged(self):
        before = await self.rows()
        yield
        assert await self.rows() == before

    async def refusal(self, client, mutation, **input):
        """The one userError of a command that must leave every row of the tenant as it was."""
        async with self.unchanged():
            return await client.refused(mutation, **input)

    async def code(self, client, mutation, **input):
        return (await self.refusal(client, mutation, **input))["code"]


async def race(attempts):
    """The code that each got, None for success."""
    return [code_in(payload) for payload in await asyncio.gather(*attempts)]


def code_in(payload):
    return payload["userErrors"][0]["code"] if payload["userErrors"] else None


def faults(refusal):
    return [(each["path"], each["type"]) for each in refusal["violations"]]
