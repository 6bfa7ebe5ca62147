"""Runs a node: checks that it can work, then hands its application to uvicorn in one process or several."""

import asyncio
import functools
import gc
import logging
import multiprocessing
import os
import resource
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress

import uvicorn
from starlette.routing import BaseRoute
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from .app import Application, create_app
from .database import open_database, open_engine
from .faults import StartupError
from .http_protocol import BoundedHeaders
from .loading import load_workflows
from .logs import configure_logging
from .metrics import SHARED_FOLDER_VARIABLE
from .settings import Settings
from .tokens import require_key

logger = logging.getLogger(__name__)

ENDINGS = (signal.SIGINT, signal.SIGTERM)
# Longer than the 60 s for which load balancers keep an idle connection, so that they close it first.
KEEP_ALIVE_SECONDS = 75
UNREAD_SECONDS = 60


def serve(
    settings: Settings,
    *,
    routes: Sequence[BaseRoute] = (),
    prepare: Callable[[Settings, str], None] | None = None,
) -> None:
    """Serves until told to stop. `prepare` gets the settled settings and the node's URL just before."""
    require_key(settings)
    configure_logging(settings)
    workflows = load_workflows(settings)
    _raise_open_file_limit()
    with _listen(settings.host, settings.port) as listener, open_database(settings) as settings:

        async def register() -> None:
            async with open_engine(settings, workflows):
                pass

        # A conflict is then told once and plainly, not by every worker as it fails.
        asyncio.run(register())
        url = _url(listener)
        if prepare:
            prepare(settings, url)
        logger.info("Serving", extra={"url": url, "workers": settings.workers, "executor": settings.executor})
        _run(settings, routes, listener)
    logger.info("Stopped")


def _run(settings: Settings, routes: Sequence[BaseRoute], listener: socket.socket) -> None:
    config = uvicorn.Config(
        functools.partial(_worker_app, settings, routes),
        factory=True,
        workers=settings.workers,
        lifespan="on",
        http=BoundedHeaders,
        ws_max_size=settings.query_limit.request_bytes,
        # Compression costs each socket its own buffers, and each subscriber its own copy of a change.
        ws_per_message_deflate=False,
        log_config=None,
        log_level=logging.WARNING,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_lame_duck=round(settings.shutdown_delay.total_seconds()),
        timeout_graceful_shutdown=max(1, round(settings.shutdown_timeout.total_seconds())),
        timeout_worker_healthcheck=30,
    )
    if settings.workers == 1:
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has drained, but by then it has been obeyed.
        for ending in ENDINGS:
            signal.signal(ending, lambda _number, _frame: setattr(server, "should_exit", True))
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, lambda _number, _frame: signal.raise_signal(signal.SIGTERM))
        server.run([listener])
        return
    with tempfile.TemporaryDirectory(prefix="taskinbox-metrics-") as folder:
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        supervisor = _Supervisor(config, [listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        sys.exit(STARTUP_FAILURE)


class _Supervisor(Multiprocess):
    def join_all(self) -> None:
        # While this copy is open, the port takes connections that no draining worker will answer.
        for listener in self.sockets:
            listener.close()
        super().join_all()


def _worker_app(settings: Settings, routes: Sequence[BaseRoute]) -> ASGIApp:
    """uvicorn calls this in each worker, in its event loop and after setting its own signal handlers."""
    configure_logging(settings)
    app = create_app(settings, routes=routes)
    _drain_on_signal(app, delay=round(settings.shutdown_delay.total_seconds()))
    _end_with_supervisor()
    # What exists now lasts as long as the process, so full collections need not walk it again and again.
    gc.collect()
    gc.freeze()
    # A request makes thousands of objects that die with it. At the default of 700 most get examined first.
    gc.set_threshold(20_000)
    return app


def _drain_on_signal(app: Application, *, delay: float) -> None:
    """uvicorn waits for responses to end before it tells the application, and a stream never ends unasked."""
    loop = asyncio.get_running_loop()

    def handle(number: int, frame: object, stop_server: Callable[..., object]) -> None:
        loop.call_soon_threadsafe(app.drain, delay)
        stop_server(number, frame)

    for ending in ENDINGS:
        if callable(stop_server := signal.getsignal(ending)):
            signal.signal(ending, functools.partial(handle, stop_server=stop_server))


def _end_with_supervisor() -> None:
    """Workers that outlived a killed supervisor would keep its port from the next one."""
    if supervisor := multiprocessing.parent_process():
        loop = asyncio.get_running_loop()

        def end() -> None:
            loop.remove_reader(supervisor.sentinel)
            signal.raise_signal(signal.SIGTERM)

        loop.add_reader(supervisor.sentinel, end)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server(
            (host, port), family=family, backlog=2048, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such host"
        raise StartupError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another with --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sys.platform == "linux":
        # Closing a connection waits until all is sent, which is for ever if the client has stopped reading.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNREAD_SECONDS * 1000)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "localhost" if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _raise_open_file_limit() -> None:
    """Each subscriber is a socket, and the usual soft limit is 1,024, or 256 on macOS."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = 65_536 if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
