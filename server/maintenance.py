"""What an operator does to the database from the command line, whether or not nodes are running."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from rich.console import Console

from ..engine.webhooks import Ledger
from .database import open_database, open_engine
from .loading import read_files
from .settings import Settings

# Without a terminal there is no line to redraw, so progress is a line for this many workflows.
REPORT_EVERY = 10_000


def publish(settings: Settings, files: Sequence[Path], tenant: str | None) -> None:
    plans = read_files(files, settings.limit)

    async def run(settings: Settings) -> None:
        async with open_engine(settings) as engine:
            await engine.register(plans, tenant=tenant)

    with open_database(settings) as ready:
        asyncio.run(run(ready))
    for plan in plans:
        print(f"{plan.key} version {plan.version} is published for {tenant or 'every tenant'}.")


def purge(settings: Settings, older_than: timedelta, *, dry_run: bool) -> None:
    progress = Console(stderr=True, highlight=False)

    async def run(settings: Settings) -> tuple[int, int]:
        total = 0
        async with open_engine(settings) as engine:
            with progress.status("Looking for ended workflows") as status:
                async for count in engine.purge(older_than, dry_run=dry_run):
                    total += count
                    line = f"{'Counted' if dry_run else 'Deleted'} {total:,} so far"
                    status.update(line)
                    if not progress.is_terminal and total // REPORT_EVERY > (total - count) // REPORT_EVERY:
                        progress.print(line)
            return total, await Ledger(engine).kept_from_purge(older_than)

    with open_database(settings) as ready:
        total, kept = asyncio.run(run(ready))
    print(f"{'Would delete' if dry_run else 'Deleted'} {total:,} ended workflow{'' if total == 1 else 's'}.")
    if kept:
        print(f"Kept {kept:,} whose events a webhook has yet to get: see `taskinbox webhooks status`.")
