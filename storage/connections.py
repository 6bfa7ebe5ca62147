"""Opening a connection, and telling a fault that will pass from one that will not."""

import asyncio
from typing import Any
from urllib.parse import parse_qsl, urlencode

import asyncpg

CONNECT_SECONDS = 3.0

PASSING_FAULTS = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
    asyncpg.LockNotAvailableError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.IdleInTransactionSessionTimeoutError,
)

_SESSIONS = """
    SELECT pg_backend_pid(), array_agg(pid) FROM pg_stat_activity
    WHERE (state = 'idle' AND state_change < now() - interval '5 seconds') IS NOT TRUE
"""


class Unavailable(Exception):
    """The database is away or overloaded. A command may have taken effect: repeat it with its key."""

    def __init__(self, message: str = "The database is unavailable. Try again.") -> None:
        super().__init__(message)
        self.message = message


def _driver_urls(url: str) -> list[str]:
    """One for each host. Accepts the URLs that hosts hand out and that SQLAlchemy programs already have."""
    address, _, query = url.partition("?")
    scheme, separator, rest = address.partition("://")
    authority, slash, database = rest.partition("/")
    user, at, hosts = authority.rpartition("@")
    # asyncpg would send libpq's own options to the server, which refuses them.
    options = {k: v for k, v in parse_qsl(query) if k not in {"channel_binding", "connect_timeout"}}
    # A standby would serve stale reads and refuse every command.
    options.setdefault("target_session_attrs", "primary")
    start, end = scheme.partition("+")[0] + separator + user + at, f"{slash}{database}?{urlencode(options)}"
    return [start + host + end for host in hosts.split(",")]


async def connect(url: str, **options: Any) -> Any:
    """Tries all of the URL's hosts at once: asyncpg would spend the whole timeout on one that is silent."""
    driver: Any = asyncpg
    attempts = [
        asyncio.create_task(driver.connect(each, timeout=CONNECT_SECONDS, **options))
        for each in _driver_urls(url)
    ]
    chosen = cause = None
    try:
        for attempt in asyncio.as_completed(attempts):
            try:
                return (chosen := await attempt)
            except (*PASSING_FAULTS, asyncpg.PostgresError) as fault:
                cause = fault
        raise Unavailable from cause
    finally:
        for each in attempts:
            each.cancel()
            each.add_done_callback(lambda ended: _close_unless(chosen, ended))


def _close_unless(chosen: object, attempt: asyncio.Task[Any]) -> None:
    if not attempt.cancelled() and not attempt.exception() and attempt.result() is not chosen:
        attempt.result().terminate()


async def working_sessions(url: str) -> set[int] | None:
    """Asks on a new connection for the process ids of the sessions that are not long idle.

    None behind a pooler, which makes up process ids of its own.
    """
    probe = await connect(url, statement_cache_size=0, command_timeout=CONNECT_SECONDS)
    try:
        ours, working = await probe.fetchrow(_SESSIONS)
        return set(working) if ours == probe.get_server_pid() else None
    except PASSING_FAULTS as fault:
        raise Unavailable from fault
    finally:
        probe.terminate()
