"""Random commands, timers and failures on random definitions, which must agree with a reference model."""

import os
import random
from collections import Counter
from datetime import timedelta
from itertools import count

import pytest
from support.flows import due, fork, join, key, signal, task
from support.reference_model import Ask, InTurn, Listen, Model, Together
from taskinbox.engine import Assignment, Refusal, Subject, TaskFilter

SEEDS = int(os.environ.get("MODEL_SEEDS", "6"))
MOVES = 90
USERS = ("ann", "bob")


def random_tree(chance, numbers, depth=3):
    number = next(numbers)
    kind = chance.choice(["ask", "ask", "repeat", "listen", *["together", "together", "turn"] * depth])
    if kind in ("together", "turn"):
        parts = [random_tree(chance, numbers, depth // 2) for _ in range(chance.randint(2, 3))]
        return (
            InTurn(parts) if kind == "turn" else Together(f"f{number}", parts, chance.randint(1, len(parts)))
        )
    if kind == "listen":
        return Listen(f"s{number}")
    # The odd minutes keep any two deadlines apart.
    ask = Ask(
        f"t{number}", chance.choice([None, 60 * chance.randint(1, 4) + number]), chance.choice([None, 120])
    )
    if kind == "repeat":
        ask.items, ask.needed, ask.in_turn = "xyz", chance.randint(1, 3), chance.random() < 0.5
    return ask


def first_step(term):
    return first_step(term.parts[0]) if isinstance(term, InTurn) else term.id


def steps_of(term, next):
    if isinstance(term, InTurn):
        for part, following in zip(term.parts, [*map(first_step, term.parts[1:]), next], strict=True):
            yield from steps_of(part, following)
    elif isinstance(term, Together):
        yield fork(term.id, *map(first_step, term.parts), join=f"{term.id}j")
        for part in term.parts:
            yield from steps_of(part, f"{term.id}j")
        yield join(f"{term.id}j", next, term.needed)
    else:
        title = f"'{term.id}'" + (" + item" if getattr(term, "items", "") else "")
        noted = {"trace": f"${{workflow.subject.version == 'bad' ? 1 / 0 : state.trace + [{title}]}}"}
        yield (
            signal(term.id, term.id, next, set=noted)
            if isinstance(term, Listen)
            else task_of(term, next, title, noted)
        )


def task_of(ask, next, title, noted):
    order = "sequence" if ask.in_turn else "parallel"
    parts = {
        "due": ask.due and due(f"PT{ask.due}M", next, **noted),
        "reminders": ask.remind_every and {"every": f"PT{ask.remind_every}M"},
        "each": ask.items and {"of": list(ask.items), "wait": ask.needed, "order": order, "next": next},
    }
    decisions = {"ok": {"set": noted, "next": next}, "veto": {"set": noted, "next": "vetoed"}}
    given = {name: part for name, part in parts.items() if part}
    return task(ask.id, decisions, title=f"${{{title}}}", requireSubjectVersion=True, **given)


def by_name(tasks):
    """A title comes again with each round of the loop."""
    seen = Counter()
    return {(each.title, seen.update([each.title]) or seen[each.title]): each for each in tasks}


async def code_of(command):
    try:
        await command
    except Refusal as refusal:
        return refusal.code


class Pair:
    """The engine and the model, moved together."""

    def __init__(self, case, model, chance, signals):
        self.case, self.office, self.model, self.chance, self.signals = (
            case,
            case.office,
            model,
            chance,
            signals,
        )
        self.tasks, self.events, self.cursor = {}, Counter(), None

    async def execute(self):
        """Turns this node's executor by hand, so that commands can pile up between turns."""
        executor = self.office.engine.node.executor
        for agenda in self.chance.sample(list(executor.bells), 2):
            executor.bells[agenda].ring()
            await executor.turn(agenda)
        self.model.execute()

    async def wait(self):
        hours = self.chance.randint(1, 3)
        await self.office.clock.advance(hours=hours)
        self.model.now += 60 * hours

    async def work(self):
        choose, named = self.chance.choice, by_name(self.model.tasks)
        waiting = [name for name, each in named.items() if each in self.model.waiting]
        if not named:
            return
        name = choose(waiting if waiting and self.chance.random() < 0.9 else list(named))
        user, id, expected = choose(USERS), self.tasks[name].id, named[name]
        caller, lease, users = (
            getattr(self.office, user),
            choose([None, 60, 180]),
            choose([USERS, USERS, ["bob"]]),
        )
        decision, reviewed = choose(["ok"] * 40 + ["veto"]), choose([expected.version] * 8 + ["one", None])
        completing = lambda: caller.complete(id, decision, reviewed_subject_version=reviewed, **key())  # noqa: E731
        real, command, *arguments = choose(
            [
                (lambda: caller.claim(id, lease=lease and timedelta(minutes=lease)), "claim", lease),
                (lambda: caller.unclaim(id), "unclaim"),
                (lambda: caller.reassign(id, Assignment(users=users), **key()), "reassign", users),
                *[(completing, "complete", decision, reviewed)] * 4,
            ]
        )
        assert await code_of(real()) == self.model.on_task(command, expected, user, *arguments)

    async def steer(self):
        mended = [("update_subject", "two")] * 4 if self.model.version == "bad" else []
        retried = [("retry",)] * (6 if self.model.status == "FAILED" else 1)
        signals = [("signal", self.chance.choice(self.signals))] * 4 if self.signals else []
        versions = [("update_subject", version) for version in ("one", "bad", "bad")]
        cancelled = [("cancel",)] * (self.chance.random() < 0.1)
        command, *arguments = self.chance.choice([*mended, *retried, *signals, *versions, *cancelled])
        real = getattr(self.office.admin, command)(
            self.case.id, *arguments, **key() if command == "signal" else {}
        )
        assert await code_of(real) == self.model.on_workflow(command, *arguments)

    async def compare(self):
        model, workflow = self.model, await self.case.workflow()
        assert (workflow.status, workflow.outcome) == (model.status, model.outcome)
        assert (workflow.state or {}).get("trace", []) == model.trace
        assert set(workflow.current_steps) == {each.term.id for each in model.waiting}

        history = await self.office.admin.history(self.case.id, first=200, after=self.cursor)
        self.events.update((event.task_id, event.type) for event in history)
        self.tasks, self.cursor = by_name(await self.case.tasks()), history.end_cursor or self.cursor
        expected = by_name(model.tasks)
        assert {
            name: (
                each.status,
                each.claimed_by,
                each.subject_version,
                self.events[each.id, "TASK_REMINDER"],
                self.events[each.id, "TASK_COMPLETION_REJECTED"],
            )
            for name, each in self.tasks.items()
        } == {
            name: (each.status, each.holder, each.version, each.reminders, each.rejections)
            for name, each in expected.items()
        }

        changes = Counter(id for id, type in self.events.elements() if id and type != "TASK_REMINDER")
        assert {each.id: each.version for each in self.tasks.values()} == changes

        user = self.chance.choice(USERS)
        inbox = await getattr(self.office, user).inbox(TaskFilter(workflow_ids=[self.case.id]))
        assert {each.id for each in inbox} == {
            self.tasks[name].id
            for name, each in expected.items()
            if each.status == "OPEN" and user in each.candidates and each.holder in (None, user)
        }


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_the_engine_agrees_with_the_model(front, seed):
    chance = random.Random(seed)
    tree = random_tree(chance, count(1))
    steps = list(steps_of(InTurn([tree, Ask("again")]), first_step(tree)))
    signals = [step["id"] for step in steps if step["type"] == "signal"]
    await front.define(*steps)
    pair = None
    for _ in range(MOVES):
        if pair is None or (pair.model.status in ("COMPLETED", "CANCELLED") and chance.random() < 0.4):
            pair = Pair(await front.start(subject=Subject("order", "1", "one")), Model(tree), chance, signals)
        [move] = chance.choices([pair.work, pair.execute, pair.steer, pair.wait], [9, 5, 4, 2])
        await move()
        await pair.compare()
