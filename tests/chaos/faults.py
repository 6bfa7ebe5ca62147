"""What is done to the nodes, to PostgreSQL and to the connections. Each fault ends by undoing itself."""

import asyncio

from support.outages import frozen

# Past the time after which PostgreSQL ends a frozen node's transactions.
LONG_FREEZE_SECONDS = 12


class Faults:
    def __init__(self, nodes, cluster, relay, wire, random):
        self._nodes, self._cluster, self._relay = nodes, cluster, relay
        self._wire, self._random = wire, random

    def plan(self, count):
        """Every kind comes once before any comes again."""
        kinds = [
            self.kill_node,
            self.drain_node,
            self.freeze_node,
            self.restart_postgres,
            self.crash_postgres,
            self.freeze_postgres,
            self.cut_database_connections,
            self.cut_client_connections,
        ]
        rounds = (self._random.sample(kinds, len(kinds)) for _ in range(0, count, len(kinds)))
        return [fault for shuffled in rounds for fault in shuffled][:count]

    async def kill_node(self):
        await asyncio.to_thread(self._random.choice(self._nodes).restart)

    async def drain_node(self):
        node = self._random.choice(self._nodes)
        if status := await asyncio.to_thread(node.stop):
            raise RuntimeError(f"A node answered SIGTERM with the exit status {status}.")
        await asyncio.to_thread(node.start)

    async def freeze_node(self):
        node = self._random.choice(self._nodes)
        node.freeze()
        try:
            await asyncio.sleep(LONG_FREEZE_SECONDS if self._random.random() < 0.15 else self._a_while())
        finally:
            node.thaw()

    async def restart_postgres(self):
        await asyncio.to_thread(self._cluster.restart)

    async def crash_postgres(self):
        await asyncio.to_thread(self._cluster.crash)
        await asyncio.to_thread(self._cluster.start)

    async def freeze_postgres(self):
        async with frozen(self._cluster):
            await asyncio.sleep(2 * self._a_while())

    async def cut_database_connections(self):
        await self._repeatedly(self._relay.cut)

    async def cut_client_connections(self):
        await self._repeatedly(self._wire.cut)

    async def _repeatedly(self, cut):
        for _ in range(5):
            cut()
            await asyncio.sleep(0.2)

    def _a_while(self):
        return self._random.uniform(0.5, 3)
