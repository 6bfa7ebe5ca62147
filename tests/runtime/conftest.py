import pytest
from runtime.served import serving


@pytest.fixture
async def site():
    async with serving() as site:
        yield site


@pytest.fixture(params=["http", "socket", "sse"])
def transport(request):
    return request.param
