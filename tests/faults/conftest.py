from contextlib import ExitStack

import pytest
from taskinbox.server.cluster import Cluster
from taskinbox.storage import connections, pool, waiting


@pytest.fixture
def impatient(monkeypatch):
    """Shortens the waits before a refusal, for engines in this process."""
    monkeypatch.setattr(waiting, "TICK_SECONDS", 0.1)
    monkeypatch.setattr(pool, "SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(connections, "CONNECT_SECONDS", 1.5)


@pytest.fixture
def start_cluster(cluster, postgres_programs):
    """`start_cluster(folder)` runs a PostgreSQL that the test may ruin."""
    with ExitStack() as stack:
        yield lambda folder: stack.enter_context(
            Cluster(folder, settings=cluster.settings, programs=postgres_programs)
        )
