"""An order service that asks for an approval in its own transaction, and acts on the answer.

Set TASKINBOX_DATABASE_URL and TASKINBOX_JWT_SECRET, then run `taskinbox migrate` and
`uvicorn taskinbox.examples.orders:app`. Users with the role `buyers` decide, at /approvals/graphql.
"""

import asyncio
import logging
import os
from contextlib import asynccontextmanager

import asyncpg
from fastapi import Depends, FastAPI, HTTPException, Request
from sqlalchemy import text
from sqlalchemy.ext.asyncio import create_async_engine
from taskinbox.engine import Assignment, Engine, EventFilter, Identity, Refusal
from taskinbox.server import Settings, TokenVerifier, Unauthenticated, graphql_app

SERVICE = Identity("orders", permissions=["workflows:start", "events:read"])
BUYERS, ENDED = Assignment(roles=["buyers"]), EventFilter(types=["WORKFLOW_COMPLETED", "WORKFLOW_CANCELLED"])
CREATE = text("CREATE TABLE IF NOT EXISTS orders (id text PRIMARY KEY, workflow text UNIQUE, status text)")
INSERT = text("INSERT INTO orders VALUES (:id, :workflow, 'pending') ON CONFLICT DO NOTHING")
PENDING = text("SELECT workflow FROM orders WHERE status = 'pending' AND workflow = coalesce(:id, workflow)")
SETTLE = text("UPDATE orders SET status = :status WHERE workflow = :id AND status = 'pending'")

url, tokens = os.environ["TASKINBOX_DATABASE_URL"], TokenVerifier(Settings())
database = create_async_engine("postgresql+asyncpg://", async_creator=lambda: asyncpg.connect(url))
engine = Engine(url)


async def settle(workflow_id: str | None = None) -> None:
    """One pending order, or all. Only a pending one changes, so an answer seen twice acts once."""
    async with database.begin() as connection:
        for id in await connection.scalars(PENDING, {"id": workflow_id}):
            if (workflow := await engine.acting_as(SERVICE).workflow(id)).ended_at:
                await connection.execute(SETTLE, {"id": id, "status": workflow.outcome or "cancelled"})


async def follow_answers() -> None:
    while True:
        try:
            # The cursor first: what ended before it is caught up with, and the rest comes as events.
            cursor = await engine.acting_as(SERVICE).live_cursor()
            await settle()
            async for event in engine.acting_as(SERVICE).watch_events(ENDED, after=cursor):
                await settle(event.workflow_id)
        except Exception:
            logging.exception("Following the answers failed, and begins again")
            await asyncio.sleep(1)


@asynccontextmanager
async def lifespan(_: FastAPI):
    async with database.begin() as connection:
        await connection.execute(CREATE)
    async with tokens, engine:
        following = asyncio.create_task(follow_answers())
        yield
        following.cancel()
    await database.dispose()


async def signed_in(request: Request) -> str:
    try:
        return (await tokens.verify(request.headers.get("authorization"))).identity.user
    except Unauthenticated as refusal:
        raise HTTPException(401, str(refusal)) from None


app = FastAPI(lifespan=lifespan)
app.mount("/approvals", graphql_app(engine, authenticate=tokens))


@app.put("/orders/{id}")
async def place_order(id: str, item: str, user: str = Depends(signed_in)) -> str:
    """Gives the order's status. Repeating the request places nothing new."""
    try:
        async with database.begin() as connection:
            task = await engine.acting_as(SERVICE, within=connection).create_task(
                f"Order {item}", BUYERS, ["approved", "refused"], exclude=[user], idempotency_key=id
            )
            await connection.execute(INSERT, {"id": id, "workflow": task.workflow_id})
            return await connection.scalar(text("SELECT status FROM orders WHERE id = :id"), {"id": id})
    except Refusal as refusal:
        raise HTTPException(422, refusal.message) from None
