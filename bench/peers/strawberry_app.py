"""An inbox on Strawberry and SQLAlchemy's ORM, written the way their tutorials teach."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from datetime import datetime

import asyncpg
import strawberry
from sqlalchemy import DateTime, func, select
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from starlette.applications import Starlette
from starlette.routing import Route, WebSocketRoute
from strawberry.asgi import GraphQL

URL = os.environ["DATABASE_URL"]
CHANNEL = "peer"

engine = create_async_engine(URL.replace("postgresql", "postgresql+asyncpg", 1), pool_size=10, max_overflow=0)
sessions = async_sessionmaker(engine, expire_on_commit=False)
queues = defaultdict(set)


class Row(DeclarativeBase):
    __table_args__ = ({"schema": "taskinbox"},)

    tenant: Mapped[str] = mapped_column(primary_key=True, sort_order=-1)


class EntryRow(Row):
    __tablename__ = "inbox_entries"

    lane: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    rank: Mapped[int]


class TaskRow(Row):
    __tablename__ = "tasks"

    id: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int]
    title: Mapped[str]
    status: Mapped[str]
    priority: Mapped[int]
    step: Mapped[str]
    definition_key: Mapped[str]
    workflow_id: Mapped[str]
    claimed_by: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(DateTime(timezone=True))
    due_at: Mapped[datetime | None] = mapped_column(DateTime(timezone=True))


@strawberry.type
class Task:
    id: strawberry.ID
    version: int
    title: str
    status: str
    priority: int
    step: str
    definition_key: str
    workflow_id: strawberry.ID
    claimed_by: str | None
    created_at: datetime
    due_at: datetime | None


@strawberry.type
class TaskConnection:
    nodes: list[Task]


@strawberry.type
class Query:
    @strawberry.field
    async def inbox(self, tenant: str, role: str, first: int) -> TaskConnection:
        statement = (
            select(TaskRow)
            .join(EntryRow, (EntryRow.tenant == TaskRow.tenant) & (EntryRow.id == TaskRow.id))
            .where(EntryRow.tenant == tenant, EntryRow.lane == f"r:{role}")
            .order_by(EntryRow.rank, EntryRow.id)
            .limit(first)
        )
        async with sessions() as session:
            return TaskConnection(nodes=(await session.scalars(statement)).all())


@strawberry.type
class Mutation:
    @strawberry.mutation
    async def set_priority(self, tenant: str, role: str, id: strawberry.ID, priority: int) -> Task:
        async with sessions.begin() as session:
            task = await session.get_one(TaskRow, (tenant, id))
            task.priority = priority
            task.version += 1
            await session.execute(select(func.pg_notify(CHANNEL, f"{role} {id}")))
        return task


@strawberry.type
class Subscription:
    @strawberry.subscription
    async def inbox_changed(self, tenant: str, role: str) -> AsyncGenerator[Task | None]:
        queue = asyncio.Queue()
        queues[role].add(queue)
        try:
            # Says that it listens, as the first result of taskinbox does.
            yield None
            while True:
                id = await queue.get()
                async with sessions() as session:
                    task = await session.get_one(TaskRow, (tenant, id))
                yield task
        finally:
            queues[role].discard(queue)


def notified(_connection, _pid, _channel, payload):
    role, id = payload.split()
    for queue in queues[role]:
        queue.put_nowait(id)


@asynccontextmanager
async def listening(_app):
    connection = await asyncpg.connect(URL)
    await connection.add_listener(CHANNEL, notified)
    yield
    await connection.close()


graphql = GraphQL(strawberry.Schema(Query, Mutation, Subscription), graphql_ide=None)
app = Starlette(routes=[Route("/graphql", graphql), WebSocketRoute("/graphql", graphql)], lifespan=listening)
