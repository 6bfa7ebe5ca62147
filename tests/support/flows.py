"""Small definitions written as Python values, and a cast of callers who drive them."""

import json
from itertools import count

from taskinbox.engine import Identity, Permission, TaskFilter, read_definition

ADMIN = Identity("admin", permissions=[each for each in Permission if each != Permission.ALL_TENANTS])
ANY_OBJECT = {"type": "object"}
OPEN_STATE = {"type": "object", "additionalProperties": True}
BROKEN = "${1 / 0}"

_keys = count()


def key():
    """As keyword arguments, an idempotency key never used before."""
    return {"idempotency_key": str(next(_keys))}


def document(*steps, name="flow", version=1, start=None, **parts):
    """It starts at its first step. Each name that is led to but has no step of its own is an end."""
    listed = {step["id"] for step in steps}
    ends = [{"id": id, "type": "end"} for id in dict.fromkeys(_targets(list(steps))) if id not in listed]
    start = {"next": steps[0]["id"], **(start or {})}
    whole = {"key": name, "version": version, "state": OPEN_STATE, "start": start, "steps": [*steps, *ends]}
    return json.dumps({part: value for part, value in (whole | parts).items() if value is not None})


def _targets(part):
    members = part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ()
    for name, value in members:
        yield from [value] if name in ("next", "otherwise") else _targets(value)


def task(id, decisions="done", **parts):
    """For the role `staff`. `decisions` maps names to a next step or to more. One step stands for `ok`."""
    named = {"ok": decisions} if isinstance(decisions, str) else decisions
    listed = [{"name": name, **({"next": to} if isinstance(to, str) else to)} for name, to in named.items()]
    return {"id": id, "type": "task", "assign": {"roles": ["staff"]}, "decisions": listed, **parts}


def due(after, next, **assigned):
    return {"in": after, "set": assigned, "next": next}


def fork(id, *branches, join):
    return {"id": id, "type": "fork", "branches": branches, "join": join}


def join(id, next="done", wait="all"):
    return {"id": id, "type": "join", "wait": wait, "next": next}


def route(id, when, next, otherwise):
    return {"id": id, "type": "route", "routes": [{"when": when, "next": next}], "otherwise": otherwise}


def signal(id, name, next="done", **parts):
    return {"id": id, "type": "signal", "signal": name, "next": next, **parts}


class Office:
    def __init__(self, engine, clock=None):
        self.engine, self.clock, self.admin = engine, clock, engine.acting_as(ADMIN)
        self.ann, self.bob = (self.user(name, roles=["staff"]) for name in ("ann", "bob"))

    def user(self, name, **rights):
        return self.engine.acting_as(Identity(name, **rights))

    async def define(self, *steps, **parts):
        await self.engine.register([read_definition(document(*steps, **parts))])

    async def start(self, payload=None, name="flow", **options):
        return Case(self, (await self.admin.start(name, payload, **key(), **options)).id)

    async def run(self, *steps, payload=None, subject=None, **parts):
        await self.define(*steps, **parts)
        return await self.start(payload, parts.get("name", "flow"), subject=subject)

    async def later(self, **duration):
        await self.clock.advance(**duration)
        await self.engine.await_idle()


class Case:
    """One workflow, as a manager sees it."""

    def __init__(self, office, id):
        self.office, self.id = office, id

    def through(self, office):
        return Case(office, self.id)

    async def workflow(self):
        return await self.office.admin.workflow(self.id)

    async def standing(self):
        """The outcome, or the steps at which it waits while it runs, or else its status."""
        workflow = await self.workflow()
        running = workflow.status == "RUNNING"
        return sorted(workflow.current_steps) if running else workflow.outcome or workflow.status

    async def tasks(self, **filter):
        mine = TaskFilter(workflow_ids=[self.id], **filter)
        return list(await self.office.admin.tasks(mine, "OLDEST", first=200))

    async def statuses(self):
        return sorted((task.step, task.status) for task in await self.tasks())

    async def task(self, step):
        """The step's one task that has not closed, or else its last."""
        found = await self.tasks(steps=[step])
        [task] = [each for each in found if each.closed_at is None] or found[-1:]
        return task

    async def decide(self, step, decision=None, payload=None, *, by=None, **options):
        """Gives the completion, once applied or rejected where this node has an executor."""
        options = {"wait": self.office.engine.node.executes, **key(), **options}
        id = (await self.task(step)).id
        return (await (by or self.office.ann).complete(id, decision, payload, **options)).completion

    async def signal(self, name, payload=None):
        wait = self.office.engine.node.executes
        return await self.office.admin.signal(self.id, name, payload, wait=wait, **key())

    async def events(self, *types):
        history = await self.office.admin.history(self.id, first=200)
        return [event for event in history if not types or event.type in types]
