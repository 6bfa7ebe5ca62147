"""Writing saved views."""

from collections.abc import Mapping

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert

from .links import Link
from .statements import Statement, constant, param
from .tables import saved_views

_new = insert(saved_views).values({each.name: param(f"new_{each.name}") for each in saved_views.c})
_changed = {each.name: _new.excluded[each.name] for each in saved_views.c if not each.primary_key}
_save = Statement(_new.on_conflict_do_update(index_elements=saved_views.primary_key, set_=_changed))
_remove = Statement(
    delete(saved_views).where(
        saved_views.c.tenant == param("owner_tenant"), saved_views.c.id == param("view")
    )
)
_lock = Statement(select(func.pg_advisory_xact_lock(func.hashtextextended(param("name"), constant(0)))))


async def lock_tenant(link: Link, tenant: str) -> None:
    """Take turns for the rest of the transaction, so that checks of names and counts hold."""
    await link.fetch(_lock, name=f"taskinbox views {tenant}")


async def save(link: Link, view: Mapping[str, str | None]) -> None:
    await link.fetch(_save, **{f"new_{name}": value for name, value in view.items()})


async def remove(link: Link, tenant: str, view_id: str) -> None:
    await link.fetch(_remove, owner_tenant=tenant, view=view_id)
