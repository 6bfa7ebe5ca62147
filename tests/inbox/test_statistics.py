import random
import statistics
from collections import defaultdict
from datetime import timedelta

import pytest
from inbox import desk, oracle
from inbox.simulation import Office
from pydantic import TypeAdapter

QUERY = """
query($by: [TaskGrouping!], $filter: TaskFilter, $since: DateTime) {
  taskStatistics(groupBy: $by, filter: $filter, completedSince: $since) {
    definitionKey step assignee open overdue completed medianTime p90Time
  }
}"""


def group_of(item, by):
    named = [(kind, name) for kind, names in item.assign.items() for name in names]
    alone = named[0][1] if len(named) == 1 and named[0][0] == "users" else None
    return (
        item.definition if {"DEFINITION", "STEP"} & set(by) else None,
        item.step if "STEP" in by else None,
        (item.completed_by or item.claimed_by or alone) if "ASSIGNEE" in by else None,
    )


def figures(items, now):
    still_open = [item for item in items if item.status == "OPEN"]
    took = [(item.closed_at - item.created_at).total_seconds() for item in items if item.status != "OPEN"]
    tenths = statistics.quantiles(took, n=10, method="inclusive") if len(took) > 1 else (took or [None]) * 9
    overdue = sum(item.due_at is not None and item.due_at < now for item in still_open)
    return pytest.approx([len(still_open), overdue, len(took), tenths[4], tenths[8]], abs=1e-5)


def seconds(duration):
    return duration and TypeAdapter(timedelta).validate_python(duration).total_seconds()


async def test_statistics_agree_with_the_oracle(api, engine, clock):
    office = Office(api, engine, clock, random.Random(3))
    await office.open()
    for turn in range(150):
        await (office.add() if turn < 10 or turn % 4 == 0 else office.act())
        if turn % 40 == 39:
            await office.let_time_pass()
    now = await clock.now()
    done = sorted(item.closed_at for item in office.items if item.status == "COMPLETED")
    assert len(done) > 5
    for by in ([], ["DEFINITION"], ["STEP"], ["ASSIGNEE"], ["ASSIGNEE", "STEP", "DEFINITION"]):
        for filter, since in [
            (None, None),
            (None, done[3]),
            ({"search": "re", "priority": {"gte": 1}}, None),
        ]:
            groups = defaultdict(list)
            for item in oracle.expected(office.items, office.boss, "tasks", filter):
                if item.status == "OPEN" or (
                    item.status == "COMPLETED" and item.closed_at >= (since or done[0])
                ):
                    groups[group_of(item, by)].append(item)
            found = await office.client(office.boss).ask(QUERY, by=by, filter=filter, since=since)
            rows = [list(row.values()) for row in found["taskStatistics"]]
            assert len(rows) == len(groups)
            assert {tuple(row[:3]): [*row[3:6], *map(seconds, row[6:])] for row in rows} == {
                group: figures(items, now) for group, items in groups.items()
            }, (by, filter, since)


async def test_statistics_are_for_managers_and_of_their_tenant(engine, boss, ann, foreigner):
    await desk.create(boss, assign={"users": ["ann"]}, dueAt=desk.later(days=-1))
    assert (await desk.error(ann, QUERY))[0] == "FORBIDDEN"
    [nothing] = (await foreigner.ask(QUERY))["taskStatistics"]
    assert list(nothing.values()) == [None, None, None, 0, 0, 0, None, None]
    [row] = await desk.caller(engine, "boss", permissions=["tasks:manage"]).statistics(["ASSIGNEE"])
    assert (row.assignee, row.open, row.overdue, row.median_time) == ("ann", 1, 1, None)
