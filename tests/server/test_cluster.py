import os
import signal
import stat
import subprocess
import sys

import pytest
from support.outages import connected
from taskinbox.server.cluster import Cluster
from taskinbox.server.faults import StartupError


async def ask(url, statement):
    async with connected(url) as connection:
        return await connection.fetchval(statement)


@pytest.fixture(scope="module")
def private(tmp_path_factory, postgres_programs):
    """Makes clusters on one data folder, whose path is awkward and too long for a socket."""
    folder = tmp_path_factory.mktemp("cluster") / ('Zoë\'s "long" $folder ' * 8)
    return lambda **options: Cluster(folder, programs=postgres_programs, **options)


async def test_it_is_durable_unicode_and_closed_to_others(private):
    with private() as cluster:
        assert await ask(cluster.url(), "SHOW fsync") == "on"
        assert await ask(cluster.url(), "SELECT lower('ÉЖ')") == "éж"
        assert await ask(cluster.url(), "SHOW listen_addresses") == ""
        for path in (cluster.folder, cluster.data, cluster.socket_folder, cluster.log):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    assert not cluster.running
    assert not cluster.socket_folder.exists()


async def test_commits_survive_every_way_of_ending(private):
    with private() as cluster:
        url = cluster.url()
        await ask(url, "CREATE TABLE kept (n int)")
        for n, end in enumerate(
            [cluster.stop, cluster.crash, lambda: os.kill(cluster.pid, signal.SIGKILL)], 1
        ):
            await ask(url, "INSERT INTO kept VALUES (1)")
            end()
            cluster.restart()
            assert await ask(url, "SELECT count(*) FROM kept") == n


async def test_the_last_to_leave_stops_it(private):
    first = private().__enter__()
    with private() as second:
        assert second.url() == first.url()
        first.__exit__()
        assert await ask(second.url(), "SELECT 1") == 1
    assert not second.running


def test_a_server_left_by_a_killed_process_is_taken_over(private):
    folder, programs = private().folder, private().programs.folder
    script = (
        "import os, sys, pathlib; from taskinbox.server.cluster import Cluster\n"
        "with Cluster(pathlib.Path(sys.argv[1]), programs=pathlib.Path(sys.argv[2])): os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, folder, programs]).returncode == -signal.SIGKILL
    assert private().running
    with private() as cluster:
        assert cluster.running
    assert not cluster.running


def test_a_stale_process_id_is_neither_believed_nor_signalled(private):
    with private() as cluster:
        stale = (cluster.data / "postmaster.pid").read_text().replace(str(cluster.pid), str(os.getpid()), 1)
    (cluster.data / "postmaster.pid").write_text(stale)
    with private() as cluster:
        assert cluster.pid != os.getpid()


def test_a_failure_to_start_quotes_the_reason(private):
    with pytest.raises(StartupError, match="shared_buffers"), private(settings={"shared_buffers": "lots"}):
        pass


def test_missing_programs_say_what_to_do(tmp_path):
    with pytest.raises(StartupError, match="TASKINBOX_DATABASE_URL"):
        Cluster(tmp_path, programs=tmp_path)


def test_data_of_another_major_version_is_left_alone(tmp_path):
    (tmp_path / "postgres").mkdir()
    (tmp_path / "postgres" / "PG_VERSION").write_text("99\n")
    with pytest.raises(StartupError, match="PostgreSQL 99, which wrote the data folder"):
        Cluster(tmp_path)
