"""Tables that a million completions have passed through, with no upkeep by hand."""

import time

from taskinbox.engine import Engine
from taskinbox.migrations import migrate

from .. import people
from ..data import workflows
from ..measuring import Rates, in_turn
from .commands import Office
from .pages import first_pages_of

STANDING, ROUND = 3000, 5000
"""As many tasks stay open as in the small database, and so many more come and go in a round."""


async def churn(rig):
    url, small = await rig.databases.empty("churn"), await rig.small()
    await migrate(url)
    async with Engine(url) as engine:
        await engine.register(workflows.reviews(), tenant=people.TENANT)
    users, done, began = people.members(50, 20), 0, time.monotonic()
    async with rig.server(url) as server, rig.server(small) as untouched:
        office, control = Office(url, server, people.TENANT), await first_pages_of(untouched, small, users)
        await office.starts(STANDING)
        for mark in rig.sized((10_000, 100_000, 250_000, 500_000, 750_000, 1_000_000), (10_000,)):
            starts, decisions = Rates(), Rates()
            while done < mark:
                starts.append(await office.starts(ROUND))
                decisions.append(await office.decisions(ROUND))
                done += ROUND
            pages = await in_turn(rig.rounds, {url: await first_pages_of(server, url, users), small: control})
            cells = {
                "Completions": f"{done:,}",
                "Minutes": (time.monotonic() - began) / 60,
                "Starts a second": starts.median,
                "Decisions a second": decisions.median,
                "Pages a second": pages[url].median,
                "Pages, over the small database's": pages[url].over(pages[small]),
            }
            rig.report.row("After many completions", cells)
    # Gives the disk back.
    await rig.databases.empty("churn")
