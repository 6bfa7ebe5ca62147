"""After pg_dump and a restore, a cursor goes on or is refused. It never skips."""

import subprocess
from contextlib import asynccontextmanager

import pytest
from support.clients import api_of
from support.expenses import COUNT, EVENTS, live_cursor, next_start, people, start
from support.operations import error_code
from taskinbox.engine import Engine
from taskinbox.migrations import require_current

INBOX = "subscription($after: String) { inboxChanged(after: $after) { kind edge { node { workflowId } } } }"


@pytest.fixture
def serving(examples):
    @asynccontextmanager
    async def serve(url):
        async with Engine(url, definitions=examples) as engine, api_of(engine) as api:
            yield people(api)

    return serve


@pytest.fixture
def program(cluster):
    return lambda name, *arguments: subprocess.run([cluster.programs.folder / name, *arguments], check=True)


@pytest.mark.parametrize("starts_after_restore", [0, 1, 5], ids=["behind", "level", "ahead"])
async def test_cursors_from_before_the_dump_go_on_and_those_from_after_it_start_again(
    serving, program, database_url, empty_database_url, tmp_path, starts_after_restore
):
    async with serving(database_url) as (ann, bob):
        first = await start(ann, "first")
        before = await live_cursor(bob)
        dumped = await start(ann, "dumped")
        program("pg_dump", "--schema=taskinbox", "-Fc", f"--file={tmp_path / 'dump'}", database_url)
        await start(ann, "lost")
        after = await live_cursor(bob)
    program("pg_restore", "--exit-on-error", f"--dbname={empty_database_url}", tmp_path / "dump")
    await require_current(empty_database_url)

    async with serving(empty_database_url) as (ann, bob):
        assert await start(ann, "first") == first
        expected = [dumped, *[await start(ann, str(n)) for n in range(starts_after_restore)]]
        assert await bob.ask(COUNT) == {"inbox": {"totalCount": 1 + len(expected)}}

        async with bob.subscribe(EVENTS, after=before) as events:
            assert [await next_start(events) for _ in expected] == expected
        async with bob.subscribe(INBOX, after=before) as changes:
            assert [(await changes.next())["edge"]["node"]["workflowId"] for _ in expected] == expected

        async with bob.subscribe(INBOX, after=after) as changes:
            assert (await changes.next())["kind"] == "RESYNC"
        async with bob.subscribe(EVENTS, after=after) as events:
            assert "CURSOR_EXPIRED" in str(await events.message())
        polled = await bob.post(
            "query($after: String) { events(after: $after) { nodes { id } } }", after=after
        )
        assert error_code(polled) == "CURSOR_EXPIRED"
