"""Ways to take a test's own PostgreSQL away, short of stopping it."""

import asyncio
import os
import signal
from contextlib import ExitStack, asynccontextmanager, suppress
from urllib.parse import urlsplit

import asyncpg


@asynccontextmanager
async def connected(url):
    connection = await asyncpg.connect(url)
    try:
        yield connection
    finally:
        connection.terminate()


@asynccontextmanager
async def frozen(cluster):
    """Its sockets stay open, and nothing answers on them."""
    stopped = []

    def stop(pid):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGSTOP)
            stopped.append(pid)

    try:
        async with connected(cluster.url()) as connection:
            stop(cluster.pid)
            others = "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
            for (pid,) in await connection.fetch(others):
                stop(pid)
        yield
    finally:
        for pid in stopped:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


class Relay:
    """A loopback port that leads to a cluster, over a network that can fail."""

    def __init__(self, cluster):
        self.cluster = cluster
        self._relaying = set()
        self._silent = False

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def url(self, direct_url):
        return f"postgresql://taskinbox@{self.address}{urlsplit(direct_url).path}"

    def cut(self):
        """Breaks the open connections, with whatever was on its way."""
        for relaying in self._relaying:
            relaying.cancel()

    def fall_silent(self):
        """As when the machine has gone: nothing is delivered any more, and nothing is closed."""
        self._silent = True

    def _accept(self, reader, writer):
        relaying = asyncio.create_task(self._relay(reader, writer))
        self._relaying.add(relaying)
        relaying.add_done_callback(self._relaying.discard)

    async def _relay(self, reader, writer):
        with ExitStack() as ends, suppress(OSError):
            ends.callback(writer.transport.abort)
            if not self._silent:
                path = self.cluster.socket_folder / ".s.PGSQL.5432"
                answers, server = await asyncio.open_unix_connection(path)
                ends.callback(server.transport.abort)
                await asyncio.gather(self._carry(reader, server), self._carry(answers, writer))
            if self._silent:
                await asyncio.Future()

    async def _carry(self, reader, writer):
        with suppress(OSError):
            while (data := await reader.read(1 << 16)) and not writer.is_closing():
                if not self._silent:
                    writer.write(data)
        if not self._silent:
            writer.close()
