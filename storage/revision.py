"""Which migration the tables stand at, and whether this release can use them."""

from sqlalchemy import column, func, select, table

from .links import Link
from .statements import Statement, constant
from .tables import SCHEMA

REVISION = "0001"
"""The newest migration. Revisions sort as text in the order in which they apply."""

_versions = table("alembic_version", column("version_num"), schema=SCHEMA)
_table_found = Statement(select(func.to_regclass(constant(_versions.fullname)).is_not(None)))
_stored = Statement(select(func.max(_versions.c.version_num)))


class SchemaMismatch(Exception):
    """The database is not one that this release can use as it is."""


async def stored_revision(link: Link) -> str | None:
    [(found,)] = await link.fetch(_table_found)
    return (await link.fetch(_stored))[0][0] if found else None


def refuse_newer(revision: str | None) -> None:
    if revision is not None and revision > REVISION:
        raise SchemaMismatch("The database was migrated by a newer release of taskinbox. Upgrade this one.")


def require_revision(revision: str | None) -> None:
    refuse_newer(revision)
    if revision != REVISION:
        state = "has no taskinbox schema" if revision is None else "is behind this release"
        raise SchemaMismatch(f"The database {state}. Run `taskinbox migrate`.")
