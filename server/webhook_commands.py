"""What `taskinbox webhooks` does and prints. Running nodes do the sending."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Concatenate

from ..engine.webhooks import Ledger
from .database import open_database, open_engine
from .faults import StartupError
from .settings import Settings, read_settings
from .webhook_settings import read_webhooks


def run[**Arguments](
    command: Callable[Concatenate[Ledger, Arguments], Awaitable[str]],
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> None:
    async def on_ledger(settings: Settings) -> str:
        async with open_engine(settings) as engine:
            return await command(Ledger(engine), *arguments, **options)

    with open_database(read_settings()) as ready:
        print(asyncio.run(on_ledger(ready)))


async def status(ledger: Ledger) -> str:
    if found := await ledger.status():
        return _table([("ENDPOINT", "WAITING", "RETRYING", "GIVEN UP", "UNREAD"), *found])
    return "No node has served with a webhook in its settings."


async def failed(ledger: Ledger, name: str, limit: int) -> str:
    found = await ledger.failures(name, limit + 1)
    rows = [
        (event.workflow_id, event.id, event.type, tries, at.isoformat("T", "seconds") if at else "never", why)
        for event, tries, why, at in found[:limit]
    ]
    more = "\nThere are more: raise --limit." if len(found) > limit else ""
    heading = ("WORKFLOW", "EVENT", "TYPE", "TRIES", "NEXT TRY", "REASON")
    return _table([heading, *rows]) + more if rows else f"Nothing is failing at {name}."


async def replay(ledger: Ledger, name: str, workflow_id: str | None) -> str:
    count = await ledger.replay(name, workflow_id)
    return f"The failed events of {count:,} workflow{'' if count == 1 else 's'} are due again."


async def skip(ledger: Ledger, name: str, workflow_id: str) -> str:
    await ledger.skip(name, workflow_id)
    return "The event is skipped."


async def forget(ledger: Ledger, name: str) -> str:
    if any(each.name == name for each in read_webhooks()):
        raise StartupError(f"{name} is still in the settings. Remove it from every node's first.")
    await ledger.forget(name)
    return f"Nothing is kept for {name} any more."


def _table(rows: Sequence[Sequence[object]]) -> str:
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)
