"""What a client is told of an error, and what is logged. The same on every transport."""

import logging
import re
import secrets
import traceback
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from itertools import islice
from typing import Any, NamedTuple

from graphql import GraphQLError, Node
from strawberry.exceptions import StrawberryInputCoercionError

from ...engine import LimitExceeded, Refusal, Unavailable

type Error = dict[str, Any]

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
logger = logging.getLogger("taskinbox.graphql")

_MOST_ERRORS = 100
_LONGEST_MESSAGE = 500
# graphql-core ends its messages about a literal with the literal itself, which may hold a whole payload.
_QUOTED_VALUE = re.compile(r"(?:[,;] found| Found|(?<= value)(?!: Expected)): .*", re.S)


class Unauthenticated(Exception):
    """Raised by `authenticate`. The client is shown the message."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class RequestError(Exception):
    """An operation refused before it ran. `status` is set where it holds for every HTTP media type."""

    def __init__(self, errors: list[Error], status: int | None = None) -> None:
        super().__init__(errors[0]["extensions"]["code"])
        self.errors = errors
        self.status = status


class Fault(NamedTuple):
    """An exception, and the field at which it was raised."""

    cause: BaseException
    nodes: Sequence[Node] | None = None
    path: Sequence[str | int] | None = None


def coded(code: str, message: str) -> Error:
    return {"message": message, "extensions": {"code": code}}


def refused(code: str, message: str, status: int | None = None) -> RequestError:
    return RequestError([coded(code, message)], status)


def code_of(errors: Sequence[Error]) -> str | None:
    return errors[0]["extensions"]["code"] if errors else None


def invalid(error: GraphQLError) -> Error:
    """A fault of the query's text."""
    message = _QUOTED_VALUE.sub(".", error.message).replace("?.", "?")[:_LONGEST_MESSAGE]
    return {**error.formatted, **coded("INVALID_INPUT", message)}


def explain(cause: BaseException) -> list[Error]:
    return cause.errors if isinstance(cause, RequestError) else explain_faults([Fault(cause)])


def explain_faults(faults: Iterable[Fault]) -> list[Error]:
    errors: list[Error] = []
    # A fault that strikes every row of a page is logged once.
    masked: dict[object, Error] = {}
    for cause, nodes, path in islice(faults, _MOST_ERRORS):
        error = _expected(cause)
        if error is None:
            kind = (type(cause), id(nodes[0]) if nodes else None)
            error = masked[kind] = masked.get(kind) or _mask(cause, nodes)
        errors.append({**GraphQLError("", nodes, path=path).formatted, **error})
    return errors


def _expected(cause: BaseException) -> Error | None:
    if isinstance(cause, Unavailable):
        return coded("UNAVAILABLE", "The service is unavailable for now. Try again shortly.")
    if isinstance(cause, Refusal):
        return coded("LIMIT_EXCEEDED" if isinstance(cause, LimitExceeded) else cause.code, cause.message)
    if isinstance(cause, Unauthenticated):
        return coded("UNAUTHENTICATED", cause.message)
    # An argument's error points into the query. One about a result does not, and quotes the result.
    if isinstance(cause, StrawberryInputCoercionError) or (isinstance(cause, GraphQLError) and cause.nodes):
        return invalid(cause)
    return None


def _mask(cause: BaseException, nodes: Sequence[Any] | None) -> Error:
    log_id = secrets.token_hex(8)
    logger.error(
        "Internal error %s%s\n%s",
        log_id,
        f" in the field {nodes[0].name.value}" if nodes else "",
        _trace(cause),
        extra={"log_id": log_id, "request_id": request_id.get()},
    )
    return {"message": "Internal server error.", "extensions": {"code": "INTERNAL", "logId": log_id}}


def _trace(error: BaseException) -> str:
    """Types and frames only: an exception's text often holds the data that it choked on."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return "\nwhich followed\n".join(
        "".join(traceback.format_tb(link.__traceback__))
        + f"{type(link).__module__}.{type(link).__qualname__}"
        for link in chain
    )
