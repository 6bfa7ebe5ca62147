"""The database that the settings name, or else the private one, and an engine on it."""

import asyncio
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydantic import SecretStr
from sqlalchemy.exc import DBAPIError

from ..engine import Engine, Unavailable
from ..migrations import migrate, require_current
from .cluster import Cluster
from .faults import StartupError
from .loading import Workflows
from .settings import Settings


@contextmanager
def open_database(settings: Settings, *, upgrade: bool = False) -> Generator[Settings]:
    """Gives settings whose `database_url` is ready for use. Only a private database is migrated unasked."""
    with ExitStack() as stack:
        if settings.database_url:
            url = settings.database_url.get_secret_value()
        else:
            with using_data_dir(settings.data_dir):
                cluster = stack.enter_context(Cluster(settings.data_dir, programs=settings.postgres_programs))
            url = cluster.url()
        try:
            asyncio.run(migrate(url) if upgrade or not settings.database_url else require_current(url))
        except Unavailable as error:
            reason = _reason(error.__cause__ or error)
            raise StartupError(
                f"The database of TASKINBOX_DATABASE_URL cannot be reached: {reason}"
            ) from None
        except DBAPIError as error:
            raise StartupError(f"The database refused: {error.orig}") from None
        yield settings.model_copy(update={"database_url": SecretStr(url)})


@contextmanager
def using_data_dir(folder: Path) -> Generator[None]:
    try:
        yield
    except OSError as error:
        raise StartupError(
            f"The data cannot be kept in {folder}: {error}. Name another folder in TASKINBOX_DATA_DIR."
        ) from None


def open_engine(settings: Settings, workflows: Workflows | None = None, *, executor: bool = False) -> Engine:
    if not settings.database_url:
        raise StartupError("Set TASKINBOX_DATABASE_URL. Only the taskinbox command runs a private database.")
    workflows = workflows or Workflows()
    return Engine(
        settings.database_url.get_secret_value(),
        definitions=workflows.definitions,
        policy=workflows.policy,
        limits=settings.limit,
        executor=executor,
        pool_size=settings.pool_size,
        listen=settings.listen,
        listen_url=settings.listen_url.get_secret_value() if settings.listen_url else None,
        poll_interval=settings.poll_interval,
        cursor_lifetime=settings.cursor_lifetime,
    )


def _reason(cause: BaseException) -> str:
    return "it did not answer in time" if isinstance(cause, TimeoutError) else str(cause)
