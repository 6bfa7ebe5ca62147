"""Moves the database's clock, by which every node tells the time."""

from datetime import timedelta

from support.outages import connected


class Clock:
    def __init__(self, database_url):
        self._url, self._ahead = database_url, timedelta()

    async def advance(self, **duration):
        """`await clock.advance(days=3)`. Follow it with `engine.await_idle()` to see the timers fire."""
        self._ahead += timedelta(**duration)
        await self.sql(
            "CREATE OR REPLACE FUNCTION taskinbox.now() RETURNS timestamptz LANGUAGE sql STABLE"
            f" RETURN statement_timestamp() + interval '{self._ahead.total_seconds()} seconds'"
        )

    async def now(self):
        return await self.sql("SELECT taskinbox.now()")

    async def sql(self, statement):
        async with connected(self._url) as connection:
            return await connection.fetchval(statement)
