"""An ASGI application on a loopback port, in the test's own event loop."""

import socket
from contextlib import asynccontextmanager

import uvicorn


@asynccontextmanager
async def listening(app, **options):
    """Gives the port. The options are uvicorn's."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    config = uvicorn.Config(app, log_config=None, access_log=False, ws_per_message_deflate=False, **options)
    server = uvicorn.Server(config)
    config.load()
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    try:
        yield listener.getsockname()[1]
    finally:
        await server.shutdown([listener])
