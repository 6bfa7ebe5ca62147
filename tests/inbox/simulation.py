"""An office in which random people give random commands, and a record of what each should have done."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from inbox import desk, oracle
from inbox.desk import later, moment
from inbox.oracle import Item, Person
from support.operations import key

USERS, ROLES, QUEUES = ["ann", "bob", "cy", "dee"], ["north", "south", "ann"], ["north", "post"]
WORDS = ["red", "reed", "green", "Grey", "blue"]
VALUES = [1, Decimal("1.0"), 2, Decimal("2.5"), "1", "red", "blue sky", True, False, None]
DUE = [later(days=days) for days in (-1, 30, 31)]
PARCEL = """
key: parcel
version: %d
start: {next: pack}
steps:
  - id: pack
    type: task
    title: "${state.title}"
    assign: {users: ["${state.users}"], roles: ["${state.roles}"], queues: ["${state.queues}"]}
    exclude: ["${state.exclude}"]
    priority: "${state.priority}"
    data: {a: "${state.data.a}", b: "${state.data.b}"}
    decisions: [{name: done, next: ship}]
  - {id: ship, type: task, title: Ship, assign: {queues: [post]}, decisions: [{name: done, next: sent}]}
  - {id: sent, type: end}
"""
FACTS = "id workflowId step createdAt updatedAt closedAt"


class Office:
    def __init__(self, api, engine, clock, chance):
        self.api, self.engine, self.clock, self.chance = api, engine, clock, chance
        self.people = [Person(name, self.some(ROLES), self.some(QUEUES, 1)) for name in USERS]
        self.boss = Person("boss", ["north"], manages=True)
        self.foreigner = Person("ann", ROLES, QUEUES, manages=True, tenant="elsewhere")
        self.items, self.substitutes = [], {}

    def client(self, person):
        permissions = desk.ALL if person.manages else []
        return self.api.user(
            person.name,
            tenant=person.tenant,
            roles=person.roles,
            queues=person.queues,
            permissions=permissions,
        )

    def some(self, values, most=2):
        return self.chance.sample(values, self.chance.randint(0, most))

    def assignment(self, exclude):
        while True:
            assign = {"users": self.some(USERS), "roles": self.some(ROLES), "queues": self.some(QUEUES, 1)}
            if assign["roles"] or assign["queues"] or set(assign["users"]) - set(exclude):
                return assign

    async def open(self):
        for person in (self.boss, self.foreigner):
            for version in (1, 2):
                await self.client(person).run("definitionPublish", source=PARCEL % version)

    async def add(self):
        pick, maker = self.chance.choice, self.foreigner if self.chance.random() < 0.1 else self.boss
        exclude, subject = self.some(USERS, 1), (pick(["order", "claim"]), pick("12"))
        spec = {
            "title": " ".join(self.chance.sample(WORDS, 2)),
            "exclude": exclude,
            "priority": pick([0, 50, 50, 100]),
            "data": {name: pick(VALUES) for name in self.some(["a", "b"])},
        }
        assign, about = self.assignment(exclude), {"subject": {"type": subject[0], "key": subject[1]}}
        client, version = self.client(maker), pick([None, 1, 2])
        if version is None:
            due_at = pick([None, *DUE])
            id = await desk.create(client, assign=assign, dueAt=due_at, **spec, **about)
            facts, own = await desk.task(client, id, FACTS), {"created_by": maker.name, "due_at": due_at}
        else:
            start = {"key": "parcel", "version": version, "payload": spec | assign, **about}
            selection = f"workflow {{ tasks {{ nodes {{ {FACTS} }} }} }}"
            started = await client.run("workflowStart", selection, idempotencyKey=key(), **start)
            [facts] = started["workflow"]["tasks"]["nodes"]
            own = {"definition": "parcel", "version": version}
        self._note(facts, assign, tenant=maker.tenant, subject=subject, **spec, **own)

    def _note(self, facts, assign, **known):
        times = moment(facts["createdAt"]), moment(facts["updatedAt"])
        self.items.append(
            Item(facts["id"], *times, assign, workflow=facts["workflowId"], step=facts["step"], **known)
        )

    async def act(self):
        """One command, which must succeed exactly when the rules allow it."""
        pick = self.chance.choice
        item = pick([each for each in self.items if each.status == "OPEN" and each.tenant == "default"])
        likely = [each for each in self.people if oracle.is_candidate(each, item)]
        person = pick([*likely, *likely, self.boss, pick(self.people)])
        commands = [self._claim] * 3 + [self._grant, self._unclaim, self._reassign, self._snooze] * 2
        command = pick([*commands, self._complete, self._complete, self._update, self._comment, self._cancel])
        await command(person, item)

    async def _try(self, person, item, allowed, mutation, **input):
        errors = (await self.client(person).attempt(mutation, **{"id": item.id, **input}))["userErrors"]
        assert (not errors) == allowed, (mutation, input, person, item, errors)
        await self._read_times(item)
        return allowed

    async def _read_times(self, item):
        task = await desk.caller(self.engine, "boss", permissions=desk.ALL).task(item.id)
        item.updated_at, item.closed_at = task.updated_at, task.closed_at

    def _may(self, person, item):
        return person.manages or (
            oracle.is_candidate(person, item) and item.claimed_by in (None, person.name)
        )

    async def _claim(self, person, item):
        lease = self.chance.choice([None, "PT1H"])
        if await self._try(person, item, self._may(person, item), "taskClaim", lease=lease):
            kept = item.granted and item.claimed_by == person.name
            item.granted = kept or not oracle.is_candidate(person, item)
            item.claimed_by, item.leased = person.name, lease is not None
            lent = not oracle.in_own_right(person, item)
            item.lent = lent and bool(item.named("users") & person.covers)

    async def _grant(self, _, item):
        user = self.chance.choice(USERS)
        if await self._try(self.boss, item, user not in item.exclude, "taskClaim", user=user):
            item.claimed_by, item.granted, item.leased, item.lent = user, True, False, False

    def _release(self, item):
        item.claimed_by, item.granted, item.leased, item.lent = None, False, False, False

    async def _unclaim(self, person, item):
        if await self._try(person, item, self._may(person, item), "taskUnclaim"):
            self._release(item)

    async def _reassign(self, person, item):
        to = self.assignment(item.exclude)
        if await self._try(
            person, item, self._may(person, item), "taskReassign", to=to, idempotencyKey=key()
        ):
            item.assign = to
            self._release(item)

    async def _snooze(self, person, item):
        if person.name in item.snoozed:
            if await self._try(person, item, oracle.sees(person, item), "taskUnsnooze"):
                item.snoozed.remove(person.name)
            return
        until = await self.clock.now() + timedelta(hours=1)
        if await self._try(person, item, oracle.is_candidate(person, item), "taskSnooze", until=until):
            item.snoozed.add(person.name)

    async def _update(self, _, item):
        item.priority, item.due_at = self.chance.choice([0, 50, 70]), self.chance.choice([None, *DUE])
        await self._try(self.boss, item, True, "taskUpdate", priority=item.priority, dueAt=item.due_at)

    async def _comment(self, person, item):
        await self._try(person, item, oracle.sees(person, item), "taskComment", body="Seen")

    async def _cancel(self, _, item):
        await self._try(self.boss, item, True, "workflowCancel", id=item.workflow)
        item.status, item.granted = "CANCELLED", False

    async def _complete(self, person, item):
        if not await self._try(person, item, self._may(person, item), "taskComplete", idempotencyKey=key()):
            return
        item.status, item.completed_by, item.granted = "COMPLETED", person.name, False
        if item.step == "pack":
            filter = {"workflowIds": [item.workflow], "steps": ["ship"]}
            found = await desk.page(self.client(self.boss), f"nodes {{ {FACTS} }}", "tasks", filter=filter)
            known = {"definition": "parcel", "version": item.version, "subject": item.subject}
            self._note(found["nodes"][0], {"queues": ["post"]}, title="Ship", **known)

    async def let_time_pass(self):
        """Every lease and snooze runs out."""
        await self.clock.advance(hours=2)
        await self.engine.await_idle()
        for item in self.items:
            if item.status == "OPEN" and item.tenant == "default":
                item.snoozed = set()
                if item.leased:
                    self._release(item)
                await self._read_times(item)

    async def reorganise(self):
        """Someone's roles change, and two people go away in the place of those who were away."""
        person = self.chance.choice(self.people)
        person.roles = self.some(ROLES)
        for absentee in self.substitutes:
            await self.client(self.boss).run("absenceClear", user=absentee)
        for item in self.items:
            if item.status == "OPEN" and item.lent:
                self._release(item)
                await self._read_times(item)
        self.substitutes = dict(self.chance.sample(USERS, 2) for _ in range(2))
        for absentee, substitute in self.substitutes.items():
            await self.client(self.boss).run(
                "absenceSet", user=absentee, substitute=substitute, endsAt=later(days=20)
            )
        self.people = [
            replace(each, covers=frozenset(a for a, b in self.substitutes.items() if b == each.name))
            for each in self.people
        ]

    def filter_of(self, names):
        pick, some, item = self.chance.choice, self.some, self.chance.choice(self.items)

        def span(times):
            ends = sorted(pick([each for each in times if each] or DUE).isoformat() for _ in range(2))
            return pick([{"gte": ends[0]}, {"lt": ends[1]}, {"gte": ends[0], "lt": ends[1]}])

        def condition():
            bound = pick([1, 2, Decimal("2.5"), "1", "c"])
            tests = [{"eq": pick(VALUES)}, {"in": some(VALUES[:-1], 4)}, {"exists": pick([True, False])}]
            return {"key": pick("ab"), **pick([*tests, {"gte": bound}, {"lte": bound}])}

        given = {
            "status": [item.status, *some(["OPEN", "COMPLETED", "CANCELLED"], 1)],
            "assignedTo": pick([{"user": pick(USERS)}, {"role": pick(ROLES)}, {"queue": pick(QUEUES)}]),
            "claimed": pick([True, False]),
            "claimedBy": item.claimed_by or pick(USERS),
            "completedBy": item.completed_by or pick([*USERS, "boss"]),
            "snoozed": pick([True, False]),
            "definitionKeys": [item.definition],
            "definitionVersion": item.version,
            "steps": [item.step, *some(["pack", "ship"], 1)],
            "workflowIds": [each.workflow for each in self.chance.sample(self.items, 12)],
            "tenants": pick([["default"], ["elsewhere"], ["default", "elsewhere"]]),
            "subjectType": pick(["order", "claim"]),
            "subjectKey": pick("12"),
            "priority": pick([{"gte": 50}, {"lte": 50}, {"gte": 1, "lte": 99}]),
            "dueAt": span(DUE),
            "createdAt": span([each.created_at for each in self.items]),
            "closedAt": span([each.closed_at for each in self.items]),
            "search": pick(["re", "red", "GRE", "blue s", "ship", "ee"]),
            "data": [condition() for _ in range(pick([1, 1, 2]))],
        }
        return {name: given[name] for name in names}
