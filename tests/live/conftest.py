import pytest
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
