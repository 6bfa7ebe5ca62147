"""The Strawberry inbox under uvicorn, with the same event loop and HTTP parser as taskinbox."""

import signal
import sys

from ..processes import serving


def strawberry(url):
    uvicorn = [sys.executable, "-m", "uvicorn", "bench.peers.strawberry_app:app"]
    options = ["--loop", "uvloop", "--http", "httptools", "--no-access-log", "--log-level", "warning"]
    return serving([*uvicorn, *options], {"DATABASE_URL": url}, ending=signal.SIGKILL)
