import asyncio
import json
import re

import pytest
import yaml
from pydantic import BaseModel
from support.flows import ADMIN, ANY_OBJECT, BROKEN, document, due, fork, join, key, signal, task
from taskinbox.engine import (
    Conflict,
    Definition,
    Identity,
    InvalidDefinition,
    InvalidInput,
    InvalidPayload,
    NotFound,
    read_definition,
)

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


class Counted(BaseModel):
    count: int = 0


def of(**properties):
    return {"type": "object", "properties": properties}


def tenant(office, name):
    return office.engine.acting_as(Identity("admin", name, permissions=ADMIN.permissions))


async def test_a_version_never_changes(office, open_office):
    source = document(task("a"))
    first = await office.admin.publish(source)
    assert (await office.admin.publish(yaml.safe_dump(json.loads(source)))).id == first.id
    with pytest.raises(Conflict, match="never changes"):
        await office.admin.publish(document(task("a", priority=1)))

    await office.define(task("a"), name="shared")
    changed = [read_definition(document(task("b"), name=name)) for name in ("new", "shared")]
    with pytest.raises(Conflict, match="shared version 1"):
        async with open_office(definitions=changed):
            pass
    with pytest.raises(NotFound):
        await office.start(name="new")


async def test_of_two_that_race_to_publish_one_version_one_wins(office):
    rivals = (office.admin.publish(document(task(f"a{n}"))) for n in range(4))
    results = await asyncio.gather(*rivals, return_exceptions=True)
    assert sum(isinstance(each, Conflict) for each in results) == 3


async def test_a_workflow_stays_with_its_version(office):
    old = await office.run(task("a", "first"))
    new = await office.run(task("a", "second"), version=2)
    named = await office.start(version=1)
    for case in (old, new, named):
        await case.decide("a")
    assert [await case.standing() for case in (old, new, named)] == ["first", "second", "first"]


async def test_a_tenant_with_its_own_versions_starts_only_those(office):
    await office.define(task("shared"), version=5)
    before = await office.start()
    await office.admin.publish(document(task("own"), version=2))
    await office.define(task("shared"), version=6)
    assert await (await office.start()).standing() == ["own"]
    with pytest.raises(NotFound):
        await office.start(version=5)
    assert (await tenant(office, "other").start("flow", **key())).definition_version == 6
    assert (await office.admin.migrate(before.id, 6)).definition_version == 6
    await before.decide("shared")
    assert await before.standing() == "done"


async def test_one_tenants_definition_is_nothing_to_another(office):
    await tenant(office, "other").publish(document(task("theirs"), version=2))
    with pytest.raises(NotFound):
        await office.start()
    case = await office.run(task("theirs"))
    with pytest.raises(NotFound):
        await office.admin.migrate(case.id, 2)


async def test_a_tenants_functions_serve_that_tenant_alone(office):
    def flow(result):
        made = Definition("flow", version=1, state=Counted)
        made.start(next="done")
        made.end("done", result=lambda state: result)
        return made

    await office.engine.register([flow("shared")])
    await office.engine.register([flow("own")], tenant="acme")
    assert [(await tenant(office, name).start("flow", **key())).result for name in ("acme", "b")] == [
        "own",
        "shared",
    ]


def listing(item):
    return of(items={"type": "array", "items": item})


@pytest.mark.parametrize(
    ("source", "target", "refusal"),
    [
        (of(a=TEXT), {**of(a=TEXT, b=NUMBER), "required": ["b"], "additionalProperties": False}, None),
        (of(a={**TEXT, "enum": ["x"]}), of(a={**TEXT, "enum": ["x", "y"]}), None),
        (of(a={**TEXT, "enum": ["x", "y"]}), of(a={**TEXT, "enum": ["x"]}), "at a."),
        (of(a=TEXT), of(a={**TEXT, "enum": ["x"]}), "at a."),
        (of(a=TEXT, b=TEXT), of(a=TEXT), "at b."),
        (of(a=of(b=TEXT)), of(a=of(b=NUMBER)), "at a.b."),
        (listing(of(sku=TEXT)), listing(of(sku=NUMBER)), "at items[].sku."),
        (
            of(m={**ANY_OBJECT, "additionalProperties": TEXT}),
            of(m={**ANY_OBJECT, "additionalProperties": NUMBER}),
            "at m{}.",
        ),
        (None, of(a=TEXT), "must describe their state"),
        (of(a=TEXT), None, "must describe their state"),
    ],
)
async def test_replacing_and_migrating_need_a_compatible_state(office, source, target, refusal):
    case = await office.run(task("a"), state=source)
    await office.define(task("a"), version=2, state=target)
    await office.define(task("a"), name="shared", state=source)
    own = document(task("b"), name="shared", state=target)
    if refusal is None:
        await office.admin.publish(own)
        await office.admin.migrate(case.id, 2)
    else:
        with pytest.raises(InvalidDefinition, match=re.escape(refusal)):
            await office.admin.publish(own)
        with pytest.raises(Conflict, match=re.escape(refusal)):
            await office.admin.migrate(case.id, 2)
    assert (await case.workflow()).definition_version == (1 if refusal else 2)
    assert await (await office.start(None if refusal else {"b": 1}, "shared")).standing() == [
        "a" if refusal else "b"
    ]


FORKED = fork("f", "a", "s", join="j"), task("a", "j"), signal("s", "go", "j"), join("j")


@pytest.mark.parametrize(
    ("steps", "refusal"),
    [
        ((fork("f", "b", "s", join="j"), task("b", "j"), *FORKED[2:]), "no such step as a"),
        ((FORKED[0], signal("a", "x", "j"), *FORKED[2:]), "no such step as a"),
        ((*FORKED[:2], signal("s", "renamed", "j"), FORKED[3]), "no such step as s"),
        ((task("a", "s"), signal("s", "go")), "no such step as f"),
        ((task("a", "f"), fork("f", "b", "s", join="j"), task("b", "j"), *FORKED[2:]), "lies in other forks"),
    ],
)
async def test_a_migration_needs_every_step_that_is_waited_at(office, steps, refusal):
    case = await office.run(*FORKED)
    await office.define(*steps, version=2)
    with pytest.raises(Conflict, match=refusal):
        await office.admin.migrate(case.id, 2)


async def test_a_migrated_workflow_goes_on_by_the_new_version_inside_its_fork(office):
    case = await office.run(*FORKED)
    await case.signal("go")
    await office.define(FORKED[0], task("a", "b"), task("b", "j"), FORKED[2], join("j", "new"), version=2)
    for _ in range(2):
        await office.admin.migrate(case.id, 2)
    assert [event.details for event in await case.events("WORKFLOW_MIGRATED")] == [{"from": 1, "to": 2}]
    await case.decide("a")
    await case.decide("b")
    assert ([each.definition_version for each in await case.tasks()], await case.standing()) == (
        [1, 2],
        "new",
    )


async def test_a_task_keeps_its_decisions_and_schemas_and_loses_no_input(office):
    def asking(name, next):
        return {"inputs": [{"variable": name}], "next": next}

    catalog = {"variables": [{"key": name, "format": "SHORT_TEXT"} for name in "xy"], "state": None}
    case = await office.run(task("a", {"ok": asking("x", "old")}), **catalog)
    await office.define(task("a", {"ok": asking("y", "new"), "added": "new"}), version=2, **catalog)
    await office.admin.migrate(case.id, 2)
    for decision, payload in (("added", None), ("ok", {"y": "1"})):
        with pytest.raises(InvalidPayload):
            await case.decide("a", decision, payload)
    await case.decide("a", "ok", {"x": "kept"})
    assert (await case.standing(), (await case.workflow()).state) == ("new", {"x": "kept"})


async def test_a_dropped_decision_or_deadline_leads_where_it_did_if_it_still_can(office):
    decisions = {"ok": "b", "gone": "nowhere", "inward": "c"}
    old = task("a", decisions, due=due("P1D", "b", late=True)), task("b"), task("c")
    case, waiting = await office.run(*old), await office.start()
    new = (
        task("a", {"new": "b"}),
        task("b", "f"),
        fork("f", "c", "d", join="j"),
        task("c", "j"),
        task("d", "j"),
    )
    await office.define(*new, join("j"), version=2)
    for each in (case, waiting):
        await office.admin.migrate(each.id, 2)
    for decision in ("gone", "inward"):
        assert (
            await case.decide("a", decision)
        ).rejection_reason == "The workflow's version has no such step."
    await case.decide("a", "ok")
    await office.later(days=1)
    assert (await case.standing(), await waiting.standing()) == (["b"], ["b"])


async def test_a_migration_is_refused_where_it_would_drop_what_was_recorded(office):
    unstarted = await office.run(task("a", title=BROKEN), payload={"x": 1})
    await office.define(task("a"), version=2, start={"payload": None})
    with pytest.raises(Conflict, match="start payload"):
        await office.admin.migrate(unstarted.id, 2)

    early = await office.run(task("a", "s"), signal("s", "go", payload=ANY_OBJECT), version=3)
    await early.signal("go", {"x": 1})
    await office.define(task("a", "s"), signal("s", "go"), version=4)
    with pytest.raises(Conflict, match="signal go"):
        await office.admin.migrate(early.id, 4)

    await office.define(task("a", requireSubjectVersion=True), version=5)
    with pytest.raises(InvalidInput, match="subject with a version"):
        await office.admin.migrate(early.id, 5)
