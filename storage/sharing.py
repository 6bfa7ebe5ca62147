"""One statement that runs a query for each of several callers' values.

PostgreSQL sets a plan up anew for every execution. For a merge of many indexes that costs as much as reading
the rows, and a shared statement pays it once.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, cast

from sqlalchemy import BindParameter, Integer, literal_column, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.sql.elements import Grouping
from sqlalchemy.sql.visitors import replacement_traverse
from sqlalchemy.types import TypeEngine

from .statements import Expression, Query, Row, Statement, constant, for_each, param, wanted

type Values = Mapping[str, Any]


class Shared:
    def __init__(self, query: Query) -> None:
        kinds: dict[str, TypeEngine[Any]] = {}

        def as_column(element: Any, **_: Any) -> Any:
            if isinstance(element, BindParameter) and element.required:
                kinds[element.key] = kind = cast(Expression, element).type
                # As text, since Core would add the table to the FROM of every subquery that names it.
                return literal_column(f'caller."{element.key}"', kind)
            return None

        correlated = cast(Query, replacement_traverse(query, {}, as_column))
        self._lists = [name for name, kind in kinds.items() if isinstance(kind, ARRAY)]
        self._scalars = [name for name in kinds if name not in self._lists]
        # An array cannot hold arrays of different lengths, so each caller's is a slice of one long one.
        given = wanted(
            **{name: kinds[name] for name in self._scalars},
            **{f"{name}_{end}": Integer() for name in self._lists for end in ("first", "last")},
        )
        slices = [
            Grouping(param(name, kinds[name]))[given.c[f"{name}_first"] : given.c[f"{name}_last"]].label(name)
            for name in self._lists
        ]
        caller = select(given, *slices).offset(constant(0)).subquery("caller")
        joined, found = for_each(caller, select(correlated.subquery("answer")), "answers")
        self.statement = Statement(select(*found.c, caller.c.place).select_from(joined))

    def values(self, callers: Sequence[Values]) -> dict[str, Any]:
        values = {f"each_{name}": [each[name] for each in callers] for name in self._scalars}
        for name in self._lists:
            ends = list(accumulate((len(each[name]) for each in callers), initial=0))
            values[name] = [item for each in callers for item in each[name]]
            values[f"each_{name}_first"] = [end + 1 for end in ends[:-1]]
            values[f"each_{name}_last"] = ends[1:]
        return values


@lru_cache(maxsize=256)
def shared(statement: Statement) -> Shared:
    return Shared(statement.core)


def by_caller(rows: Sequence[Row], callers: int) -> list[list[Row]]:
    """Each row keeps its caller's place as one more column."""
    found: list[list[Row]] = [[] for _ in range(callers)]
    for row in rows:
        place: int = row[-1]
        found[place - 1].append(row)
    return found
