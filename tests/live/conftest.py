import asyncpg
import pytest
from sqlalchemy.ext.asyncio import create_async_engine
from support.live import Office, job_plan, over_sse, over_websocket


@pytest.fixture(scope="session")
def examples():
    return [job_plan()]


@pytest.fixture
def office(engine):
    return Office(engine)


@pytest.fixture
def ann(api):
    return api.user("ann", roles=["clerks"])


@pytest.fixture(params=[over_websocket, over_sse])
def subscribe(request):
    return request.param


@pytest.fixture
async def application(database_url):
    """The SQLAlchemy engine of an application that embeds ours."""
    made = create_async_engine("postgresql+asyncpg://", async_creator=lambda: asyncpg.connect(database_url))
    yield made
    await made.dispose()
