"""PostGraphile, given the inbox statement as a function."""

from contextlib import asynccontextmanager

from ..data.databases import connected
from ..processes import serving
from .installing import postgraphile_command

_COLUMNS = {
    "id": "text",
    "version": "int",
    "title": "text",
    "status": "text",
    "priority": "smallint",
    "step": "text",
    "definition_key": "text",
    "workflow_id": "text",
    "claimed_by": "text",
    "created_at": "timestamptz",
    "due_at": "timestamptz",
}


def inbox_function(lanes):
    """The merge of storage/task_lists.py, with its plan kept, reading only the columns that are asked for."""
    merged = " UNION ALL ".join(
        "(SELECT rank, id FROM taskinbox.inbox_entries"
        f" WHERE tenant = $1 AND lane = $3[{lane + 1}]"
        " ORDER BY rank, id LIMIT (SELECT 300))"
        for lane in range(lanes)
    )
    return f"""
        DROP SCHEMA IF EXISTS peer CASCADE;
        CREATE SCHEMA peer;
        CREATE TYPE peer.task AS ({", ".join(f"{name} {kind}" for name, kind in _COLUMNS.items())});
        CREATE FUNCTION peer.inbox(in_tenant text, for_user text, lanes text[]) RETURNS SETOF peer.task
        LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$ BEGIN RETURN QUERY
            SELECT found.*
            FROM (
                SELECT DISTINCT rank, id FROM ({merged}) AS merged ORDER BY rank, id LIMIT (SELECT 300)
            ) AS walked, LATERAL (
                SELECT {", ".join(_COLUMNS)} FROM taskinbox.tasks
                WHERE tenant = $1 AND id = walked.id AND status = 'OPEN' AND $2 <> ALL(excluded)
                    AND (snoozed_by IS NULL OR $2 <> ALL(snoozed_by))
                    AND (claimed_by IS NULL OR (claimed_by = $2 AND audience && $3))
                OFFSET 0
            ) AS found
            ORDER BY walked.rank, walked.id LIMIT (SELECT 50);
        END $$
    """


@asynccontextmanager
async def postgraphile(url, lanes):
    async with connected(url) as connection:
        await connection.execute(inbox_function(lanes))
    environment = {"DATABASE_URL": url, "NODE_ENV": "production", "GRAPHILE_ENV": "production"}
    async with serving(postgraphile_command(), environment) as server:
        yield server
