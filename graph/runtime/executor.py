"""Prepares operations, keeping what can be kept, and runs them to JSON."""

# graphql-core leaves its generic types without arguments.
# pyright: reportUnknownMemberType=false

import asyncio
import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Mapping, Sequence
from typing import Any, NamedTuple

import graphql
import msgspec
import strawberry
from graphql import DocumentNode, ExecutionResult, GraphQLError

from ...engine.exact_json import dumps
from ...engine.offloading import off_loop
from .arguments import Converters
from .cache import BoundedCache
from .columns import Nulled, Run
from .errors import Error, Fault, RequestError, code_of, explain, explain_faults, invalid
from .limits import QueryLimits, exceeded
from .objects import ObjectShape
from .operation import Operation, read_document, read_operation
from .planner import Plan
from .schema import core_schema
from .sharing import Renderings
from .variables import Coercers

_CACHED_COUNT = 1_000
_CACHED_BYTES = 24 * 1024 * 1024
_BYTES_PER_PLANNED_FIELD = 3_000
_EVENTS_PER_TURN = 32
_LONG_QUERY = 4096


class Prepared(NamedTuple):
    """An operation with its variables, found valid and within the limits."""

    operation: Operation
    plan: Plan
    variables: dict[str, Any]
    given_variables: Mapping[str, Any]


class Result(msgspec.Struct, frozen=True, gc=False):
    body: str
    """A GraphQL response, as JSON."""
    code: str | None
    """That of its first error."""


class Executor:
    def __init__(self, schema: strawberry.Schema, limits: QueryLimits | None = None) -> None:
        self._schema = core_schema(schema)
        self._limits = limits or QueryLimits()
        self._coercers = Coercers(self._schema)
        self._converters = Converters(schema)
        self._renderings = Renderings()
        self._operations = BoundedCache[Operation](_CACHED_COUNT, _CACHED_BYTES)
        self._plans = BoundedCache[Plan](_CACHED_COUNT, _CACHED_BYTES)

    async def prepare_politely(
        self, query: str, variables: Mapping[str, Any] | None, operation_name: str | None
    ) -> Prepared:
        """`prepare`, with a long text read off the event loop."""
        document = None
        if len(query) > _LONG_QUERY and self._operations.get((query, operation_name)) is None:
            document = await off_loop(read_document, self._schema, query, self._limits)
        return self.prepare(query, variables, operation_name, document)

    def prepare(
        self,
        query: str,
        variables: Mapping[str, Any] | None = None,
        operation_name: str | None = None,
        document: DocumentNode | None = None,
    ) -> Prepared:
        """Raises RequestError for an operation that may not run."""
        given = variables or {}
        try:
            operation = self._operations.get((query, operation_name))
            if operation is None:
                document = document or read_document(self._schema, query, self._limits)
                operation = read_operation(self._schema, query, document, operation_name, self._coercers)
                self._operations.put((query, operation_name), operation, operation.size)
            coerced = operation.coerce_variables(given)
            key = (query, operation_name, *[coerced.get(name, ...) for name in operation.conditions])
            plan = self._plans.get(key)
            if plan is None:
                plan = Plan(operation, coerced, self._converters, self._renderings, self._limits)
                self._plans.put(key, plan, operation.size + plan.field_count * _BYTES_PER_PLANNED_FIELD)
        except GraphQLError as error:
            raise RequestError([invalid(error)]) from None
        except RecursionError:
            raise exceeded("The query's depth", self._limits.depth) from None
        if (cost := plan.cost.total(coerced)) > self._limits.cost:
            raise exceeded(f"The query's cost, {cost},", self._limits.cost)
        return Prepared(operation, plan, coerced, given)

    async def execute(self, prepared: Prepared, context: object) -> Result:
        """Runs a query or a mutation."""
        if not prepared.plan.covered:
            return _from_core(await self._on_core(graphql.execute, prepared, context))
        run = Run(context, prepared.variables, self._limits.response_json_bytes)
        steps = prepared.plan.steps
        data: dict[str, Any] = {}
        faults: list[Fault] = []
        for step in steps:
            rows = step.render([None], run)
            row = (rows if isinstance(rows, list) else await rows)[0]
            if len(steps) == 1 or run.json_room < 0:
                return self._respond(step, row, run)
            try:
                data |= step.settled(row, faults)
            except Nulled as nulled:
                return _result(None, explain_faults([*faults, nulled.fault]))
        return _result(data, explain_faults(faults))

    async def subscribe(self, prepared: Prepared, context: object) -> AsyncGenerator[Result]:
        """Yields a result for each event. A failure of the stream itself is raised as a RequestError."""
        plan = prepared.plan
        field = plan.root_fields[0]
        events: Any = None
        try:
            events = await self._open(prepared, context)
            step, variables, room = plan.steps[0], prepared.variables, self._limits.response_json_bytes
            count = 0
            async for event in events:
                if plan.covered:
                    run = Run(context, variables, room)
                    rows = step.render([event], run)
                    yield self._respond(step, (rows if isinstance(rows, list) else await rows)[0], run)
                else:
                    yield _from_core(event)
                count += 1
                if count % _EVENTS_PER_TURN == 0:  # A stream with a backlog never has to wait.
                    await asyncio.sleep(0)
        except RequestError:
            raise
        except Exception as error:
            raise RequestError(explain_faults([Fault(error, field.nodes, [field.key])])) from None
        finally:
            if hasattr(events, "aclose"):
                await events.aclose()

    async def _open(self, prepared: Prepared, context: object) -> AsyncIterable[Any]:
        if prepared.plan.covered:
            resolved: Any = prepared.plan.root_fields[0].resolve([None], Run(context, prepared.variables, 0))
            events = await resolved[0] if inspect.isawaitable(resolved[0]) else resolved[0]
        else:
            events = await self._on_core(graphql.subscribe, prepared, context)
        if isinstance(events, ExecutionResult):
            raise RequestError(_core_errors(events))
        if isinstance(events, Exception):
            raise events
        return events

    async def _on_core(self, function: Any, prepared: Prepared, context: object) -> Any:
        name = prepared.operation.node.name
        result = function(
            self._schema,
            prepared.operation.document,
            context_value=context,
            variable_values=prepared.given_variables,
            operation_name=name and name.value,
        )
        return await result if inspect.isawaitable(result) else result

    def _respond(self, step: ObjectShape, row: object, run: Run) -> Result:
        if run.json_room < 0:
            refusal = exceeded("The size in bytes of the response's JSON", self._limits.response_json_bytes)
            return _result(None, refusal.errors)
        if not run.failed:
            return _result(row)
        faults: list[Fault] = []
        try:
            data = step.settled(row, faults)
        except Nulled as nulled:
            return _result(None, explain_faults([*faults, nulled.fault]))
        return _result(data, explain_faults(faults))


def _result(data: object, errors: Sequence[Error] = ()) -> Result:
    try:
        if errors:
            return Result(dumps({"data": data, "errors": errors}), code_of(errors))
        return Result(dumps({"data": data}), None)
    except Exception as error:
        return _result(None, explain(error))


def _from_core(result: ExecutionResult) -> Result:
    return _result(result.data, _core_errors(result))


def _core_errors(result: ExecutionResult) -> list[Error]:
    return explain_faults(
        Fault(error.original_error or error, error.nodes, error.path) for error in result.errors or ()
    )
