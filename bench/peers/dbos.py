"""DBOS in its own environment, on a fresh database of the same PostgreSQL."""

import asyncio
import signal
from contextlib import contextmanager
from subprocess import PIPE

from ..measuring import require
from ..processes import running
from .installing import HERE, dbos_python


@contextmanager
def dbos(url):
    """Gives a function that runs a round of `starts` or `decisions` and gives its rate."""
    command = [dbos_python(), "-P", HERE / "dbos_app.py"]
    environment = {"DATABASE_URL": url}
    with running(command, environment, ending=signal.SIGKILL, stdin=PIPE, stdout=PIPE, text=True) as process:

        async def run(work, count, callers):
            print(work, count, callers, file=process.stdin, flush=True)
            rate = await asyncio.to_thread(process.stdout.readline)
            require(rate, "DBOS ended without an answer")
            return float(rate)

        yield run
