"""Statements are written in Core and compiled once, and the pieces that many of them share."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, Text, bindparam, func, literal_column, null, true
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.dialects.postgresql.asyncpg import PGDialect_asyncpg
from sqlalchemy.sql.dml import UpdateBase
from sqlalchemy.sql.selectable import FromClause, LateralFromClause, SelectBase, TableValuedAlias
from sqlalchemy.types import TypeEngine

Row = Sequence[Any]
Expression = ColumnElement[Any]
Query = Select[*tuple[Any, ...]]

TEXT = Text()
_dialect = PGDialect_asyncpg(paramstyle="numeric_dollar")


class Statement:
    def __init__(self, core: SelectBase | UpdateBase) -> None:
        self.core: Any = core

    @cached_property
    def _compiled(self) -> tuple[str, Sequence[str], Mapping[str, Any]]:
        compiled: Any = self.core.compile(dialect=_dialect)
        fixed = {name: bind.value for bind, name in compiled.bind_names.items() if not bind.required}
        return compiled.string, compiled.positiontup, fixed

    def bind(self, values: Mapping[str, Any]) -> tuple[str, list[Any]]:
        sql, names, fixed = self._compiled
        return sql, [fixed[name] if name in fixed else values[name] for name in names]


def param(name: str, kind: TypeEngine[Any] = TEXT) -> Expression:
    return bindparam(name, type_=kind, required=True)


def constant(value: int | str) -> Expression:
    """A value of our own in the statement's text, where a cached plan can see it."""
    return literal_column(repr(value))


def row_place(table_prefix: str = "") -> Expression:
    """Where a row lies on disk. Deleting by it has one plan, whatever the table's size."""
    return literal_column(f"{table_prefix}ctid", TEXT).label("place")


def plain(kind: TypeEngine[Any]) -> TypeEngine[Any]:
    """A column's type without its collation, which a parameter does not take."""
    return TEXT if isinstance(kind, Text) else kind


def wanted(**kinds: TypeEngine[Any]) -> TableValuedAlias:
    """A table made of one array parameter a column, whose `place` counts its rows from 1."""
    arrays = [param(f"each_{name}", ARRAY(plain(kind))) for name, kind in kinds.items()]
    return func.unnest(*arrays).table_valued(*kinds, with_ordinality="place").render_derived("wanted")


def arrays(names: Iterable[str], keys: Sequence[Sequence[Any]]) -> dict[str, list[Any]]:
    """The parameters for `wanted`."""
    return {f"each_{name}": [key[place] for key in keys] for place, name in enumerate(names)}


def for_each(outer: FromClause, query: Query, name: str) -> tuple[FromClause, LateralFromClause]:
    """Run a query once for each outer row. OFFSET keeps the planner from making it a scan and a join."""
    inner = query.offset(constant(0)).lateral(name)
    return outer.join(inner, true()), inner


def columns(table: Table | FromClause, names: Iterable[str], blank: Iterable[str] = ()) -> list[Expression]:
    """The named columns, with NULL in the place of those that are not needed."""
    left_out = set(blank)
    return [null().label(name) if name in left_out else table.c[name] for name in names]
