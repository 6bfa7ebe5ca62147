"""A small schema over plain objects, with a field of every kind that the runtime treats apart."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from enum import StrEnum
from typing import Annotated

import msgspec
import strawberry
from strawberry.permission import BasePermission
from taskinbox import engine
from taskinbox.engine.refusals import CursorExpired, Forbidden, LimitExceeded, NotFound
from taskinbox.graph.runtime import JSON, DateTime, Duration, batched, make_schema, selected, shared, weight

SECRET = "s3cr3t"


@strawberry.enum
class Genre(StrEnum):
    POETRY = "poetry"
    PROSE = "prose"


@dataclass(frozen=True)
class AuthorRow:
    id: str
    name: str | None


class BookRow(msgspec.Struct, frozen=True):
    id: str
    number: int
    title: str
    subtitle: str | None
    pages: int | None
    in_print: bool
    genre: Genre | str | None
    printed_at: datetime | None
    tags: tuple[str | None, ...] | None
    notes: object
    author: AuthorRow | None

    @property
    def shelf(self):
        if self.number == 2:
            raise KeyError(SECRET)
        return f"shelf {self.number}"


ANN, NAMELESS = AuthorRow("a1", "Ann"), AuthorRow("a2", None)
NOON = datetime(2030, 1, 31, 12, tzinfo=UTC)
EASTERN_NOON = NOON.replace(microsecond=500, tzinfo=timezone(timedelta(hours=13)))
BOOKS = [
    BookRow("b0", 0, 'Zero "0"', None, 1, True, Genre.POETRY, NOON, ("a", "b"), {"n": 2**70}, ANN),
    BookRow("b1", 1, "Één", "sub", None, False, "prose", None, (), msgspec.Raw(b'{\n"raw": 1.50}'), None),
    BookRow("b2", 2, "Two", "", 2**31, True, None, EASTERN_NOON, None, None, NAMELESS),
    BookRow("b3", 3, "Three", None, -5, True, "unheard of", datetime(2030, 1, 1), ("a", None), [], ANN),  # noqa: DTZ001
]


@dataclass
class World:
    """What resolvers share, and what tests look at afterwards."""

    calls: Counter = field(default_factory=Counter)
    written: list = field(default_factory=list)
    feeds: list = field(default_factory=list)
    listening: asyncio.Event = field(default_factory=asyncio.Event)
    gate: asyncio.Event = field(default_factory=asyncio.Event)

    def publish(self, event):
        for feed in self.feeds:
            feed.put_nowait(event)


@dataclass
class Context:
    user: str
    world: World


@dataclass
class Page:
    nodes: list
    total_count: int
    asked: list


@dataclass(frozen=True)
class ChangeRow:
    cursor: str
    book: BookRow


class OnlyAnn(BasePermission):
    def has_permission(self, source, info, **arguments):
        if info.context.user != "ann":
            raise Forbidden("Only for Ann.")
        return True


def failure(kind):
    return {
        "missing": NotFound("No such book."),
        "limit": LimitExceeded("Too many books."),
        "cursor": CursorExpired("Too old."),
        "away": engine.Unavailable(SECRET),
    }.get(kind) or ValueError(kind)


@strawberry.interface
class Node:
    id: strawberry.ID


@strawberry.type
class Author(Node):
    name: str

    @classmethod
    def is_type_of(cls, value, info):
        return isinstance(value, AuthorRow)

    @strawberry.field
    @batched
    @staticmethod
    async def books(parents: list[AuthorRow], context: Context, first: int = 2) -> list[list["Book"]]:
        context.world.calls["books"] += 1
        return [[book for book in BOOKS if book.author is author][:first] for author in parents]


@strawberry.type
class Book(Node):
    title: str
    subtitle: str | None
    pages: int | None
    in_print: bool
    genre: Genre | None
    printed_at: DateTime | None
    tags: list[str] | None
    notes: JSON | None
    author: Author | None
    shelf: str | None

    @classmethod
    def is_type_of(cls, value, info):
        return isinstance(value, BookRow)

    @strawberry.field
    @shared
    def label(self, info: strawberry.Info, prefix: str = "#") -> str:
        info.context.world.calls["label"] += 1
        return f"{prefix}{self.number}"

    @strawberry.field
    def reader(self, info: strawberry.Info) -> str:
        return info.context.user

    @strawberry.field
    def ratio(self: strawberry.Parent[BookRow]) -> float:
        return 1 / (3 - self.number)

    @strawberry.field
    @staticmethod
    def grid(size: int | None = 2, *, book: strawberry.Parent[BookRow]) -> list[list[int | None]]:
        return (range(book.number + row) for row in range(size or 0))

    @strawberry.field
    async def sequel(self) -> "Book | None":
        await asyncio.sleep(0)
        if self.number == 1:
            raise NotFound("Never written.")
        return BOOKS[self.number + 1] if self.number < 3 else None

    @strawberry.field
    def promised(self) -> int | None:
        return asyncio.sleep(0, self.number) if self.number % 2 else self.number

    @strawberry.field
    @shared
    @batched
    @staticmethod
    async def related(parents: list[BookRow], context: Context) -> list[list[Node | None]]:
        context.world.calls["related"] += 1
        await asyncio.sleep(0)
        return [NotFound("Lost.") if book.number == 3 else [book.author, BOOKS[0]] for book in parents]

    @strawberry.field
    @weight(1_000)
    def dear(self) -> int:
        return 0

    @strawberry.field(permission_classes=[OnlyAnn])
    def guarded(self) -> str | None:
        return "for Ann"


@strawberry.type
class BookConnection:
    nodes: list[Book]
    total_count: int
    asked: list[str]


@strawberry.type
class Change:
    cursor: str
    book: Book


@strawberry.input(one_of=True)
class Key:
    title: strawberry.Maybe[str]
    number: strawberry.Maybe[int]


@strawberry.input
class Filter:
    text: str
    limit: int = 7
    genres: Annotated[list[Genre] | None, strawberry.field(name="in")] = None
    usual: Genre = Genre.PROSE
    key: Key | None = None
    since: DateTime | None
    nested: list["Filter"] | None = None


@strawberry.type
class Query:
    @strawberry.field
    def book(self, number: int = 0) -> Book | None:
        return BOOKS[number]

    @strawberry.field
    def shelved(self) -> list[Book | None]:
        return [*BOOKS, None]

    @strawberry.field
    async def books(self, info: strawberry.Info, first: int | None = None) -> BookConnection | None:
        return Page(BOOKS[:first], len(BOOKS), sorted(selected(info)) + sorted(selected(info, "nodes")))

    @strawberry.field
    def node(self, id: strawberry.ID) -> Node | None:
        return next((each for each in [*BOOKS, ANN] if each.id == id), None)

    @strawberry.field
    def me(self, info: strawberry.Info) -> str:
        return info.context.user

    @strawberry.field
    def json(self, value: JSON | None = None) -> JSON | None:
        return value

    @strawberry.field
    def time(self, value: DateTime) -> DateTime:
        return value

    @strawberry.field
    def span(self, value: Duration) -> Duration:
        return value

    @strawberry.field
    def text(self, value: str) -> str:
        return value

    @strawberry.field
    def described(self, filter: Filter | None = None) -> str:
        return repr(filter)

    @strawberry.field
    def fail(self, kind: str) -> str | None:
        raise failure(kind)

    @strawberry.field
    async def slow(self, info: strawberry.Info) -> bool:
        info.context.world.listening.set()
        return await info.context.world.gate.wait()


@strawberry.type
class Mutation:
    @strawberry.mutation
    async def write(self, info: strawberry.Info, text: str, turns: int = 0) -> str:
        for _ in range(turns):
            await asyncio.sleep(0)
        if not text:
            raise Forbidden("Nothing to write.")
        info.context.world.written.append(text)
        return text

    @strawberry.mutation
    def reprint(self, ids: list[strawberry.ID]) -> BookConnection:
        return Page([BOOKS[0]] * len(ids), len(ids), [])


@strawberry.type
class Subscription:
    @strawberry.subscription
    async def changes(self, info: strawberry.Info) -> AsyncGenerator[Change]:
        world, feed = info.context.world, asyncio.Queue()
        world.feeds.append(feed)
        try:
            while (book := await feed.get()) is not None:
                yield ChangeRow(info.context.user, book)
        finally:
            await asyncio.sleep(0)
            world.feeds.remove(feed)

    @strawberry.subscription
    async def flood(self, info: strawberry.Info) -> AsyncGenerator[str]:
        while True:
            info.context.world.calls["flood"] += 1
            yield "x" * 100_000

    @strawberry.subscription
    async def fail(self, kind: str) -> AsyncGenerator[int]:
        yield 1
        raise failure(kind)


schema = make_schema(Query, Mutation, Subscription)
