"""The servers under measurement, each one process on loopback."""

import asyncio
import os
import signal
import socket
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import NamedTuple

from .clients.http import HOST, connections, post
from .measuring import require

START_SECONDS = 120
STOP_SECONDS = 30


class Server(NamedTuple):
    pid: int
    port: int

    def memory_kib(self):
        return float(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)]))


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, environment=None, *, ending=signal.SIGTERM, **options):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TASKINBOX_")}
    options = {"stdin": subprocess.DEVNULL, **options}
    process = subprocess.Popen(list(map(str, command)), env=inherited | (environment or {}), **options)
    try:
        yield process
    finally:
        process.send_signal(ending)
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)
        process.kill()
        process.wait()


@asynccontextmanager
async def serving(command, environment=None, **options):
    """Runs the command with `--port` added, and gives its `Server` once it answers."""
    port = free_port()
    with running([*command, "--port", port], environment, stdout=2, **options) as process:
        async with asyncio.timeout(START_SECONDS):
            while not await _answers(port):
                require(process.poll() is None, "The server ended before it answered", command)
                await asyncio.sleep(0.05)
        yield Server(process.pid, port)


async def _answers(port):
    with suppress(ConnectionError):
        async with connections(port) as [connection]:
            return await connection.send(post("{ __typename }"))
