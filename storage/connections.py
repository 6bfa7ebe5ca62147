"""Opening a connection, and telling a fault that will pass from one that will not."""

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


class Unavailable(Exception):
    """The database is away or overloaded. A command may have taken effect: repeat it with its key."""

    def __init__(self, message: str = "The database is unavailable. Try again.") -> None:
        super().__init__(message)
        self.message = message


def _driver_url(url: str) -> str:
    """Accept the URLs that hosts hand out and that SQLAlchemy programs already have."""
    address, _, query = url.partition("?")
    scheme, separator, rest = address.partition("://")
    # asyncpg would send libpq's own options to the server, which refuses them.
    options = [pair for pair in parse_qsl(query) if pair[0] not in {"channel_binding", "connect_timeout"}]
    return scheme.partition("+")[0] + separator + rest + (f"?{urlencode(options)}" if options else "")


async def connect(url: str, **options: Any) -> Any:
    driver: Any = asyncpg
    try:
        return await driver.connect(_driver_url(url), timeout=CONNECT_SECONDS, **options)
    except (*PASSING_FAULTS, asyncpg.PostgresError) as fault:
        raise Unavailable from fault
