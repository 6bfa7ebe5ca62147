"""Real `taskinbox serve` processes on loopback, and tokens that they accept.

with Node(database_url, definitions=EXAMPLES) as node:
    node.ask("{ viewer { id } }", token("ann", roles=["finance"]))
"""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import jwt
from support.operations import mutation_text

CHECKOUT = Path(__file__).parents[2]
EXAMPLES = CHECKOUT / "examples"
SECRET = secrets.token_hex(32)
TASKINBOX = (sys.executable, "-m", "taskinbox.server")
PATIENCE_SECONDS = 60


def token(user="ann", *, tenant=None, roles=(), queues=(), permissions=(), seconds=3600, **claims):
    """A token for any node that has the default secret. A claim given as None is left out."""
    claims = {
        "sub": user,
        "aud": "taskinbox",
        "exp": int(time.time() + seconds),
        "tenant": tenant,
        "roles": list(roles),
        "queues": list(queues),
        "scope": " ".join(permissions),
        **claims,
    }
    given = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(given, jwt.Key.load(SECRET, "HS256"))


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def environment(env=None, **settings):
    """Our environment without the developer's own settings. `pool_size=2` gives TASKINBOX_POOL_SIZE=2."""
    settings = {"postgres_programs": os.environ.get("TASKINBOX_TEST_POSTGRES"), **settings}
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("TASKINBOX_")},
        **{f"TASKINBOX_{name.upper()}": str(value) for name, value in settings.items() if value is not None},
        **(env or {}),
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, what="the condition"):
    """Polls until `check()` gives something true, and returns it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := check()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


class Node:
    """One server. Keyword arguments are its settings: `workers=2`, `executor=False`, `jwt_secret=None`."""

    def __init__(self, database_url, *, command=(*TASKINBOX, "serve"), cwd=None, env=None, **settings):
        self.port = settings.pop("port", None) or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.graphql_url = f"{self.url}/graphql"
        self.websocket_url = f"ws://127.0.0.1:{self.port}/graphql"
        self.http = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=PATIENCE_SECONDS)
        self.process = None
        self._command, self._cwd = command, cwd
        self._env = environment(
            env, **{"database_url": database_url, "jwt_secret": SECRET, "port": self.port, **settings}
        )
        self._output = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - it lasts as long as the node

    def __enter__(self):
        with ExitStack() as undo:
            undo.callback(self.close)
            self.start()
            undo.pop_all()
        return self

    def __exit__(self, *_):
        self.close()

    def launch(self):
        """Starts the process without waiting for it."""
        self.process = subprocess.Popen(
            self._command,
            env=self._env,
            cwd=self._cwd,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            process_group=0,
        )

    def start(self):
        """Starts it, again on the same port after `stop` or `kill`, and waits until it is ready."""
        self.launch()
        self.wait_until_ready()

    def wait_until_ready(self, path="/readyz"):
        def ready():
            assert self.process.poll() is None, (
                f"the node exited with {self.process.returncode}:\n{self.output}"
            )
            with suppress(httpx.TransportError):
                return self.http.get(path).status_code == 200

        eventually(ready, f"{self.url}{path}")

    def stop(self):
        """SIGTERM. Gives the exit status once it has drained."""
        self.process.terminate()
        self.thaw()
        return self.process.wait(PATIENCE_SECONDS)

    def kill(self):
        """kill -9, workers included."""
        self._signal_all(signal.SIGKILL)
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def freeze(self):
        """It keeps its connections and locks, and does nothing."""
        self._signal_all(signal.SIGSTOP)

    def thaw(self):
        self._signal_all(signal.SIGCONT)

    def close(self):
        try:
            if self.process:
                try:
                    self.stop()
                finally:
                    self.kill()
        finally:
            # pytest shows this when the test has failed.
            print(self.output, file=sys.stderr)
            self.release()

    def release(self):
        """Frees what is held for a process that has ended."""
        self.http.close()
        self._output.close()

    @property
    def output(self):
        """All that it has printed, over every start."""
        descriptor = self._output.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    @property
    def logs(self):
        return [json.loads(line) for line in self.output.split("\n")[:-1] if line.startswith("{")]

    def post(self, query, token, **variables):
        return self.http.post(
            "/graphql", json={"query": query, "variables": variables}, headers=bearer(token)
        )

    def ask(self, query, token, **variables):
        """The `data` of an operation that must have no top-level errors."""
        answer = self.post(query, token, **variables).json()
        assert "errors" not in answer, answer["errors"]
        return answer["data"]

    def run(self, mutation, token, selection="", **input):
        """The payload of a mutation that must succeed."""
        payload = self.ask(mutation_text(mutation, selection), token, input=input)[mutation]
        assert payload["userErrors"] == []
        return payload

    def _signal_all(self, number):
        # Once the process has been waited for, its id may be another's.
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)


@contextmanager
def nodes(count, database_url, **options):
    """Several nodes on one database, started at the same time."""
    with ExitStack() as stack:
        started = [Node(database_url, **options) for _ in range(count)]
        for node in started:
            stack.callback(node.close)
            node.launch()
        for node in started:
            node.wait_until_ready()
        yield started
