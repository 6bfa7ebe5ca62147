import pytest
from inbox.desk import ALL


@pytest.fixture
def boss(api):
    return api.user("boss", permissions=ALL)


@pytest.fixture
def ann(api):
    return api.user("ann", roles=["clerks"])


@pytest.fixture
def bob(api):
    return api.user("bob", roles=["clerks"])


@pytest.fixture
def stranger(api):
    """In the tenant, and a candidate for nothing."""
    return api.user("sam")


@pytest.fixture
def foreigner(api):
    """Has Ann's name and role, and every permission, in another tenant."""
    return api.user("ann", tenant="elsewhere", roles=["clerks"], permissions=ALL)


@pytest.fixture
async def connection(application):
    async with application.connect() as opened:
        yield opened
