import asyncio

import pytest
from inbox import desk
from inbox.desk import caller, change, code, create, history, later, listed, moment, task
from inbox.mirror import watching
from support.waiting import until
from taskinbox.engine import Engine, Policy

HERS = {"users": ["ann"]}
ABSENCE = "query($user: String) { absence(user: $user) { absentee substitute } }"


@pytest.fixture
def sam(stranger):
    return stranger


async def away(client, substitute="sam", **period):
    await client.run("absenceSet", substitute=substitute, **{"endsAt": later(days=7), **period})


async def test_a_substitute_works_the_named_tasks_and_history_shows_both(api, boss, ann, sam):
    hers, passed_on, _ = await create(boss, assign=HERS), await create(boss, assign=HERS), await create(boss)
    shared = await create(boss, assign={"users": ["ann", "sam"]})
    await away(ann)
    assert await sam.ask("{ viewer { standsInFor } }") == {"viewer": {"standsInFor": ["ann"]}}
    assert await listed(sam) == await listed(ann, assignedTo={"user": "ann"}) == [hers, passed_on, shared]
    await sam.run("taskClaimNext", idempotencyKey="k")
    await desk.complete(sam, hers)
    await desk.reassign(sam, passed_on, users=["bob"])
    await desk.complete(sam, shared)

    async def actors(id):
        return {(actor, details.get("onBehalfOf")) for _, actor, details in await history(boss, id)}

    assert await actors(hers) == await actors(passed_on) == {("sam", "ann")}
    assert await actors(shared) == {("sam", None)}
    assert await task(ann, hers, "completedBy") == {"completedBy": "sam"}


async def test_it_neither_chains_nor_crosses_tenants_nor_overrides_a_claim(api, boss, ann, sam, foreigner):
    free, claimed = await create(boss, assign=HERS), await create(boss, assign=HERS)
    sams = await create(boss, assign={"users": ["sam"]})
    await create(foreigner, assign=HERS)
    await ann.run("taskClaim", id=claimed)
    await away(ann)
    await away(sam, "tom")
    assert await listed(sam) == [free, sams]
    assert await code(sam, "taskClaim", id=claimed) == "ALREADY_CLAIMED"
    assert await listed(api.user("tom"), "tasks") == [sams]
    assert await code(api.user("tom"), "taskClaim", id=free) == "NOT_FOUND"
    assert await listed(api.user("sam", tenant="elsewhere"), "tasks") == []


@pytest.mark.parametrize("excluded", ["ann", "sam"])
async def test_it_never_gets_round_an_exclusion_of_either(api, boss, ann, sam, excluded):
    id = await create(boss, assign={"users": ["ann", "bob"]}, exclude=[excluded])
    await away(ann)
    assert await listed(sam) == await listed(sam, "tasks") == []
    assert await sam.run("taskClaimNext", "task { id }", idempotencyKey="k") == {"task": None}
    assert await code(sam, "taskClaim", id=id) == "NOT_FOUND"
    assert await code(sam, "taskComplete", id=id, idempotencyKey="k") == "NOT_FOUND"
    assert await listed(api.user("sam", permissions=["tasks:manage"])) == []


async def test_it_begins_and_ends_on_time_and_gives_claimed_tasks_back(engine, clock, boss, ann, sam):
    id, end = await create(boss, assign=HERS), later(days=2)
    async with watching(engine, sam) as changes:
        await away(ann, startsAt=later(days=1), endsAt=end)
        assert await listed(sam) == []
        await clock.advance(hours=25)
        assert await change(changes) == ("RESYNC", None)
        assert await listed(sam) == [id]
        for lease in ("P30D", None):
            claim = await sam.run("taskClaim", "task { claimExpiresAt }", id=id, lease=lease)
            assert moment(claim["task"]["claimExpiresAt"]) == end
        assert (await change(changes), await listed(ann)) == (("UPSERT", id), [])
        await clock.advance(days=1)
        await engine.await_idle()
        while (await change(changes))[0] != "RESYNC":
            pass
    assert (await listed(sam, "tasks"), await listed(ann)) == ([], [id])
    assert await ann.ask(ABSENCE) == {"absence": None}


async def test_a_substitutes_claims_follow_a_changed_absence(boss, ann, sam):
    hers, his = await create(boss, assign=HERS), await create(boss, assign={"users": ["ann", "sam"]})
    for ending in (ann.run("absenceClear"), away(ann, "tom"), away(ann, startsAt=later(days=1))):
        await away(ann)
        for id in (hers, his):
            await sam.run("taskClaim", id=id)
        await away(ann, endsAt=(end := later(days=9)))
        assert moment((await task(sam, hers, "claimExpiresAt"))["claimExpiresAt"]) == end
        await ending
        assert (await listed(ann), await listed(sam, claimedBy="sam")) == ([hers], [his])
        assert (await history(ann, hers))[-1][:2] == ("TASK_UNCLAIMED", "ann")


async def test_who_may_set_what(boss, ann, sam, foreigner):
    end = later(days=1)
    assert await code(sam, "absenceSet", user="ann", substitute="sam", endsAt=end) == "FORBIDDEN"
    await asyncio.gather(*(away(boss, user="ann") for _ in range(5)))
    assert await code(sam, "absenceClear", user="ann") == "FORBIDDEN"
    assert (await desk.error(sam, ABSENCE, user="ann"))[0] == "FORBIDDEN"
    for input in (
        {"substitute": "ann", "endsAt": end},
        {"substitute": " ", "endsAt": end},
        {"substitute": "tom", "startsAt": end, "endsAt": end},
        {"substitute": "tom", "startsAt": later(days=-2), "endsAt": later(days=-1)},
    ):
        assert await code(ann, "absenceSet", **input) == "INVALID_INPUT"
    assert await foreigner.ask(ABSENCE) == {"absence": None}
    await foreigner.run("absenceClear")
    assert await ann.ask(ABSENCE) == await boss.ask(ABSENCE, user="ann")
    assert await ann.ask(ABSENCE) == {"absence": {"absentee": "ann", "substitute": "sam"}}


async def test_python_sets_and_clears(engine, boss):
    await create(boss, assign=HERS)
    ann, sam = caller(engine, "ann"), caller(engine, "sam")
    absence = await ann.set_absence("sam", ends_at=later(days=1))
    assert (await ann.absence(), await sam.count(inbox=True)) == (absence, 1)
    await ann.clear_absence()
    assert (await ann.absence(), await sam.count(inbox=True)) == (None, 0)


async def test_a_substitutes_lease_is_never_lengthened_and_never_outlasts_the_absence(boss, ann, sam):
    hers = await create(boss, assign=HERS)
    await away(ann)
    await sam.run("taskClaim", id=hers, lease="P3D")
    leased = await task(sam, hers, "claimExpiresAt")
    await away(ann, endsAt=later(days=9))
    assert await task(sam, hers, "claimExpiresAt") == leased
    await away(ann, endsAt=(end := later(days=1)))
    assert moment((await task(sam, hers, "claimExpiresAt"))["claimExpiresAt"]) == end

    await away(ann)
    await sam.run("taskClaim", id=hers, lease="P3D")
    await ann.run("absenceClear")
    assert await listed(ann) == [hers]


async def test_a_claim_under_way_when_the_absence_is_cleared_does_not_last(database_url, boss):
    class ClearsMeanwhile(Policy):
        async def check(self, identity, command):
            if command.name == "claim":
                await ann.clear_absence()

    hers = await create(boss, assign=HERS)
    async with Engine(database_url, policy=ClearsMeanwhile()) as engine:
        ann, sam = caller(engine, "ann"), caller(engine, "sam")
        for claim in (lambda: sam.claim(hers), lambda: sam.claim_next(idempotency_key="k")):
            await ann.set_absence("sam", ends_at=later(days=1))
            await claim()
            assert (await ann.task(hers)).claimed_by is None


async def test_clearing_again_finishes_what_a_call_that_was_cut_off_began(engine, boss, application):
    hers = await create(boss, assign=HERS)
    ann, sam = caller(engine, "ann"), caller(engine, "sam")
    await ann.set_absence("sam", ends_at=later(days=1))
    await sam.claim(hers)

    async def cleared():
        return await ann.absence() is None

    async with application.connect() as holding:
        await engine.acting_as(ann.identity, within=holding).comment(hers, "This holds the workflow.")
        clearing = asyncio.create_task(ann.clear_absence())
        await until(cleared)
        clearing.cancel()
        await asyncio.wait([clearing])
    await ann.clear_absence()
    assert (await ann.task(hers)).claimed_by is None
