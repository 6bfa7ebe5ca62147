"""Conditions on rows. Each operator has its SQL and its Python side by side, because a list is read in SQL
and kept live in Python, and the two must agree."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from operator import eq, ge, gt, le, lt
from typing import Any, NamedTuple

from sqlalchemy import Numeric, all_, and_, any_, case, cast, exists, func, not_, or_
from sqlalchemy.dialects.postgresql import ARRAY, TSQUERY, array
from sqlalchemy.sql.selectable import FromClause

from .statements import Expression, constant, param, plain
from .tables import NAMES, inbox_entries, task_terms, tasks


class Condition(NamedTuple):
    column: str
    operator: str
    value: Any = None


class Either(NamedTuple):
    first: Condition
    second: Condition


class Term(NamedTuple):
    """Letters, digits and base 64 only, so it needs no quoting in a text search query."""

    text: str
    is_prefix: bool


Conditions = Sequence[Condition | Either]
Shape = tuple[tuple[tuple[str, str], ...], ...]
"""Conditions without their values, by which compiled statements are cached."""


def _as_it_is(name: str, value: Any) -> Mapping[str, Any]:
    return {name: value}


@dataclass(frozen=True, slots=True)
class _Operator:
    sql: Callable[[Any, str], Expression]
    holds: Callable[[Any, Any], bool]
    parameters: Callable[[str, Any], Mapping[str, Any]] = _as_it_is


def _one(column: Any, name: str) -> Expression:
    return param(name, plain(column.type))


def _comparison(compare: Callable[[Any, Any], Any]) -> _Operator:
    return _Operator(
        lambda column, name: compare(column, _one(column, name)),
        lambda found, value: found is not None and compare(found, value),
    )


def _search_sql(column: Any, name: str) -> Expression:
    return column.bool_op("@@")(cast(param(name), TSQUERY))


def _search_holds(terms: frozenset[str], clauses: Sequence[Sequence[Term]]) -> bool:
    def found(term: Term) -> bool:
        return term.text in terms or (term.is_prefix and any(each.startswith(term.text) for each in terms))

    return all(any(map(found, clause)) for clause in clauses)


def _search_parameters(name: str, clauses: Sequence[Sequence[Term]]) -> Mapping[str, str]:
    def alternatives(clause: Sequence[Term]) -> str:
        return " | ".join(f"'{term.text}'{':*' if term.is_prefix else ''}" for term in clause)

    return {name: " & ".join(f"({alternatives(clause)})" for clause in clauses)}


def exact(number: float | Decimal) -> Decimal:
    return Decimal(repr(number)) if isinstance(number, float) else Decimal(number)


def _member_comparison(kind: str, compare: Callable[[Any, Any], Any]) -> _Operator:
    """Compares one member of a JSON object with a bound of the same kind. The value is (key, bound)."""

    def sql(column: Any, name: str) -> Expression:
        key = param(f"{name}_key")
        text = column.op("->>")(key)
        member, bound = (
            (cast(text, Numeric()), param(name, Numeric()))
            if kind == "number"
            else (func.concat(text).collate("C"), param(name))
        )
        return case((func.jsonb_typeof(column.op("->")(key)) == constant(kind), compare(member, bound)))

    def holds(members: Mapping[str, Any], value: tuple[str, Any]) -> bool:
        found = members.get(value[0])
        if found is None or isinstance(found, str) != (kind == "string"):
            return False
        return compare(found if kind == "string" else exact(found), value[1])

    return _Operator(sql, holds, lambda name, value: {f"{name}_key": value[0], name: value[1]})


def _no_parameters(name: str, value: None) -> Mapping[str, Any]:
    return {}


def _as_list(name: str, value: Iterable[Any]) -> Mapping[str, Any]:
    return {name: list(value)}


_OPERATORS: Mapping[str, _Operator] = {
    "=": _comparison(eq),
    ">": _comparison(gt),
    ">=": _comparison(ge),
    "<": _comparison(lt),
    "<=": _comparison(le),
    "is null": _Operator(lambda column, _: column.is_(None), lambda found, _: found is None, _no_parameters),
    "is set": _Operator(
        lambda column, _: column.is_not(None), lambda found, _: found is not None, _no_parameters
    ),
    "in": _Operator(
        lambda column, name: column == any_(param(name, ARRAY(plain(column.type)))),
        lambda found, values: found in values,
        _as_list,
    ),
    "is only": _Operator(lambda column, name: column == any_(array([_one(column, name)])), eq),
    "not in": _Operator(
        lambda column, name: column != all_(param(name, ARRAY(plain(column.type)))),
        lambda found, values: found is not None and found not in values,
        _as_list,
    ),
    "overlaps": _Operator(
        lambda column, name: column.bool_op("&&")(_one(column, name)),
        lambda found, values: found is not None and not values.isdisjoint(found),
        _as_list,
    ),
    "lacks": _Operator(
        lambda column, name: func.array_position(column, param(name)).is_(None),
        lambda found, value: found is None or value not in found,
    ),
    "matches": _Operator(_search_sql, _search_holds, _search_parameters),
    "does not match": _Operator(
        lambda column, name: not_(_search_sql(column, name)),
        lambda terms, clauses: not _search_holds(terms, clauses),
        _search_parameters,
    ),
    "number >=": _member_comparison("number", ge),
    "number <=": _member_comparison("number", le),
    "string >=": _member_comparison("string", ge),
    "string <=": _member_comparison("string", le),
}


def _alternatives(condition: Condition | Either) -> Sequence[Condition]:
    return condition if isinstance(condition, Either) else (condition,)


def hold(conditions: Conditions, record: object) -> bool:
    for condition in conditions:
        for column, operator, value in _alternatives(condition):
            if _OPERATORS[operator].holds(getattr(record, column), value):
                break
        else:
            return False
    return True


def columns_read(conditions: Conditions) -> set[str]:
    return {each.column for condition in conditions for each in _alternatives(condition)}


def prepare(conditions: Conditions) -> tuple[Shape, dict[str, Any]]:
    """Split conditions into what the statement depends on and its parameters."""
    values: dict[str, Any] = {}
    shape: list[tuple[tuple[str, str], ...]] = []
    names = _parameter_names()
    for condition in conditions:
        alternatives = _alternatives(condition)
        shape.append(tuple([each[:2] for each in alternatives]))
        for each in alternatives:
            values.update(_OPERATORS[each.operator].parameters(next(names), each.value))
    return tuple(shape), values


def clauses(shape: Shape, table: FromClause, only: Container[str] | None = None) -> list[Expression]:
    """The SQL for those of the conditions whose columns this table has, or are among those named."""
    found: list[Expression] = []
    names = _parameter_names()
    known = table.c if only is None else only
    for condition in shape:
        named = [(column, operator, next(names)) for column, operator in condition]
        if all(column in known for column, _, _ in named):
            found.append(or_(*(_OPERATORS[op].sql(table.c[column], name) for column, op, name in named)))
    return found


def term_clauses(shape: Shape) -> list[Expression]:
    """Empty unless a condition reads a task's terms."""
    return clauses(shape, task_terms, ("terms", "scalars"))


def finds_by_term(shape: Shape) -> bool:
    """Whether the index of terms can give every match."""
    return (("terms", "matches"),) in shape


def meeting(shape: Shape, table: FromClause, *, in_inbox: bool = False) -> list[Expression]:
    """Like `clauses`, and for tasks also the conditions on their terms.

    For an inbox, the parameter `lanes` lets the planner start from its share of the terms, or its entries.
    """
    # A tenant newer than the statistics is taken to have one row. An equality would pass that guess on to
    # the joined table, and the planner would scan it whole for each row of this one.
    shape = tuple((("tenant", "is only"),) if each == (("tenant", "="),) else each for each in shape)
    found, lanes = clauses(shape, table), param("lanes", NAMES)
    on_terms = term_clauses(shape) if table is tasks else []
    if in_inbox and finds_by_term(shape):
        on_terms.append(task_terms.c.lanes.bool_op("&&")(lanes))
    elif in_inbox:
        found.append(exists().where(same(inbox_entries, tasks, id="id"), inbox_entries.c.lane == any_(lanes)))
    if on_terms:
        found.append(exists().where(same(task_terms, tasks, task_id="id"), *on_terms))
    return found


def same(left: FromClause, right: FromClause, **names: str) -> Expression:
    """Joins two tables on their tenant and on the columns given as left=right."""
    return and_(left.c.tenant == right.c.tenant, *(left.c[a] == right.c[b] for a, b in names.items()))


def _parameter_names() -> Iterator[str]:
    return (f"v{place}" for place in count())
