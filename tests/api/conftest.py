"""One server for each module, and a tenant of its own for each test."""

import pytest
import pytest_asyncio
from api.office import Office, site_on


@pytest.fixture(scope="module")
def engine_options():
    return {}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(new_database, examples, engine_options):
    with new_database() as url:
        async with site_on(url, definitions=examples, **engine_options) as serving:
            yield serving


@pytest.fixture
def office(site):
    return Office(site)
