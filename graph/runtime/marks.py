"""Decorators that tell the executor about a resolver. They go under `@strawberry.field`, in any order."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast, get_args
from weakref import WeakValueDictionary

import strawberry
from strawberry.dataloader import DataLoader

type BatchResolver = Callable[..., Awaitable[Sequence[Any]]]


@dataclass(frozen=True, slots=True)
class Marks:
    shared: bool = False
    weight: int | None = None
    items: int | None = None
    batch: BatchResolver | None = None


def _function(resolver: Any) -> Any:
    return getattr(resolver, "__func__", resolver)


def marks_of(resolver: object) -> Marks:
    return getattr(_function(resolver), "graphql_marks", None) or Marks()


def _mark[Resolver: Callable[..., Any]](resolver: Resolver, **changes: Any) -> Resolver:
    _function(resolver).graphql_marks = replace(marks_of(resolver), **changes)
    return resolver


def shared[Resolver: Callable[..., Any]](resolver: Resolver) -> Resolver:
    """The result depends on the parent and the arguments alone, never on who asks."""
    return _mark(resolver, shared=True)


def weight[Resolver: Callable[..., Any]](
    cost: int, *, items: int | None = None
) -> Callable[[Resolver], Resolver]:
    """The field costs this much for each parent. `items` is the usual length of a list without paging."""
    return lambda resolver: _mark(resolver, weight=cost, items=items)


def batched(resolver: BatchResolver) -> Callable[..., Any]:
    """Declares a field by `async (parents, context, **arguments) -> list[T]`, where T is the field's type.

    The results are in the parents' order, and one that is an exception fails only its own parent's field.
    """
    batch = _function(resolver)
    # Only waiting resolvers hold a loader, so it is gone once they have their results.
    loaders: WeakValueDictionary[object, DataLoader[Any, Any]] = WeakValueDictionary()

    @functools.wraps(batch)
    async def resolve_one(root: object, info: strawberry.Info, **arguments: object) -> object:
        # Each execution has a dict of variables of its own, which the loader keeps alive through `info`.
        path = (key for key in info.path.as_list() if isinstance(key, str))
        place = (id(info.variable_values), repr(arguments), *path)
        loader = loaders.get(place)
        if loader is None:
            loader = loaders[place] = DataLoader[Any, Any](
                lambda parents: batch(parents, info.context, **arguments), cache=False
            )
        return await loader.load(root)

    cast(Any, resolve_one).__signature__ = _signature_for_one(inspect.signature(batch))
    return _mark(resolve_one, batch=batch)


def _signature_for_one(batch: inspect.Signature) -> inspect.Signature:
    results = batch.return_annotation
    result = results[results.index("[") + 1 : -1] if isinstance(results, str) else get_args(results)[0]
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [
        inspect.Parameter("root", kind),
        inspect.Parameter("info", kind, annotation=strawberry.Info),
        *list(batch.parameters.values())[2:],
    ]
    return inspect.Signature(parameters, return_annotation=result)
