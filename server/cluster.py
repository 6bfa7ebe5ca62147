"""A private PostgreSQL in a data folder, for running with no database server of one's own.

It listens on no port, only on a socket in a folder that nobody else may enter. Who uses it and whether it
runs are both kept in file locks, which the kernel frees however a process ends, so nothing goes stale.
"""

import fcntl
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from .faults import StartupError
from .postgres_programs import find_programs

SUPERUSER = "taskinbox"
POLL_SECONDS = 0.01

SETTINGS = {
    "listen_addresses": "",
    "max_connections": "200",
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    # Compiling takes longer than any of our statements runs.
    "jit": "off",
    "timezone": "UTC",
    # An error's detail quotes the row, and rows hold payloads.
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


class Cluster:
    """Runs while any process is inside `with Cluster(folder)`: the first starts it and the last stops it."""

    def __init__(
        self, folder: Path, *, settings: Mapping[str, str] | None = None, programs: Path | None = None
    ) -> None:
        self.folder = folder.absolute()
        self.data = self.folder / "postgres"
        self.log = self.folder / "postgres.log"
        self.settings = {**SETTINGS, **(settings or {})}
        version_file = self.data / "PG_VERSION"
        version = int(version_file.read_text()) if version_file.exists() else None
        self.programs = find_programs(programs, version=version)
        self._account = _account_in_place_of_root()
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._turn(), ExitStack() as undo:
            self._users = undo.enter_context(_opened(self.folder / "users.lock"))
            if not self.data.exists():
                self._create()
            if _try_lock(self._users):
                # A killed process leaves its server running, perhaps with other settings.
                self.stop()
            fcntl.flock(self._users, fcntl.LOCK_SH)
            self.socket_folder = self._claim_socket_folder()
            self.start()
            self._membership = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._turn(), self._membership:
            if _try_lock(self._users):
                self.stop()
                shutil.rmtree(self.socket_folder, ignore_errors=True)

    def url(self, database: str = "postgres") -> str:
        """Stays the same across `stop`, `crash` and `start`."""
        port = f"&port={self.settings['port']}" if "port" in self.settings else ""
        return f"postgresql://{SUPERUSER}@/{database}?host={self.socket_folder}{port}"

    @property
    def pid(self) -> int:
        return int((self.data / "postmaster.pid").read_text().partition("\n")[0])

    @property
    def running(self) -> bool:
        with _opened(self.data, os.O_RDONLY) as data:
            return not _try_lock(data)

    def start(self) -> None:
        """Starts the server unless it runs, and waits until it takes connections, through any recovery."""
        while self.running and not self._ready():
            time.sleep(POLL_SECONDS)
        if self.running:
            return
        # PostgreSQL would take these for a live server's if another process had that id by now.
        for stale in (self.data / "postmaster.pid", *self.socket_folder.glob("*.lock")):
            stale.unlink(missing_ok=True)
        settings = {**self.settings, "unix_socket_directories": str(self.socket_folder)}
        self._process = self._launch("postgres", self.data, *(f"--{k}={v}" for k, v in settings.items()))
        while not self._ready():
            if self._process.poll() is not None:
                raise self._failure("start")
            time.sleep(POLL_SECONDS)

    def stop(self) -> None:
        """Ends the sessions and shuts down cleanly."""
        self._end(signal.SIGINT)

    def crash(self) -> None:
        """Ends the server with no checkpoint, so that the next `start` recovers from the write-ahead log."""
        self._end(signal.SIGQUIT)

    def restart(self) -> None:
        self.stop()
        self.start()

    def _end(self, how: signal.Signals) -> None:
        told = False
        while self.running:
            if not told:
                # A server that is just starting has not written its id yet.
                with suppress(FileNotFoundError, ValueError, ProcessLookupError):
                    os.kill(self.pid, how)
                    told = True
            time.sleep(POLL_SECONDS)
        if self._process:
            self._process.wait()

    def _ready(self) -> bool:
        try:
            status = (self.data / "postmaster.pid").read_text().splitlines()[7].strip()
            if self._process:
                self._process.poll()
            os.kill(self.pid, 0)
        except FileNotFoundError, IndexError, ProcessLookupError:
            return False
        return status in ("ready", "standby")

    def _create(self) -> None:
        # Made under another name, so that an interrupted first run leaves no half of a cluster.
        unfinished = self.folder / "postgres.new"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(mode=0o700)
        self._hand_over(unfinished)
        options = [
            f"--username={SUPERUSER}",
            "--auth-local=trust",
            "--auth-host=scram-sha-256",
            "--encoding=UTF8",
            # Byte order never changes under an index when the C library is upgraded.
            "--locale=C",
            f"--lc-ctype={'en_US.UTF-8' if sys.platform == 'darwin' else 'C.UTF-8'}",
            *(["--no-sync"] if self.settings.get("fsync") == "off" else []),
        ]
        if self._launch("initdb", unfinished, *options).wait() != 0:
            raise self._failure("create its data folder")
        unfinished.rename(self.data)

    def _launch(self, program: str, data: Path, *options: str) -> subprocess.Popen[bytes]:
        account = self._account
        with (
            _opened(data, os.O_RDONLY) as held,
            _opened(self.log, os.O_CREAT | os.O_WRONLY | os.O_APPEND) as log,
        ):
            # Every server process inherits this lock, so it is free just when the last has gone.
            fcntl.flock(held, fcntl.LOCK_EX)
            # The other account may not walk through root's folders, but may use one that is already open.
            path = f"/proc/self/fd/{held}" if account and sys.platform == "linux" else data
            try:
                return subprocess.Popen(
                    [self.programs.folder / program, "-D", path, *options],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[held],
                    cwd="/",
                    env={"PATH": os.defpath, "LC_ALL": "C"},
                    user=account and account.pw_uid,
                    group=account and account.pw_gid,
                    extra_groups=[] if account else None,
                    # Ctrl-C must not reach the database before the requests in flight have finished.
                    start_new_session=True,
                )
            except PermissionError as error:
                who = f"the account {account.pw_name}, which runs it for root," if account else "this account"
                raise StartupError(
                    f"PostgreSQL is in {self.programs.folder}, where {who} may not run it."
                ) from error

    def _claim_socket_folder(self) -> Path:
        """A socket's path may be only about 100 bytes long, so it cannot be in the data folder."""
        note = self.folder / "socket-folder"
        with suppress(FileNotFoundError):
            known = Path(note.read_text())
            if known.is_absolute() and known.lstat().st_uid == self.data.stat().st_uid:
                return known
        made = Path(tempfile.mkdtemp(prefix="taskinbox-", dir="/tmp"))
        self._hand_over(made)
        note.write_text(str(made))
        return made

    def _hand_over(self, folder: Path) -> None:
        if self._account:
            os.chown(folder, self._account.pw_uid, self._account.pw_gid)

    def _failure(self, action: str) -> StartupError:
        last_lines = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
        return StartupError(f"The private PostgreSQL could not {action}. {self.log} ends:\n{last_lines}")

    @contextmanager
    def _turn(self) -> Generator[None]:
        """Processes come and go one at a time."""
        with _opened(self.folder / "turn.lock") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            yield


def _account_in_place_of_root() -> pwd.struct_passwd | None:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


@contextmanager
def _opened(path: Path, flags: int = os.O_CREAT | os.O_RDWR) -> Generator[int]:
    descriptor = os.open(path, flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
