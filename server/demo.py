"""`taskinbox demo`: a node with a database, a secret and sample tasks of its own."""

import asyncio
import json
import os
import secrets
import shlex
from datetime import timedelta
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from ..graph.runtime import Unauthenticated
from .database import open_engine, using_data_dir
from .demo_tasks import PEOPLE, seed
from .faults import StartupError
from .serving import serve
from .settings import PREFIX, Settings, default_data_dir, expanded, read_settings
from .tokens import TokenVerifier, sign
from .web_inbox import FOLDER, WebInbox

EXAMPLES = Path(__file__).parent.parent / "examples"
TOKEN_LIFETIME = timedelta(days=30)
QUERY = "{ inbox(first: 5) { totalCount nodes { id title priority } } }"

# A shell that is set up for production must not lead the demo to that database, or to those keys.
NOT_FOR_THE_DEMO = ("DATABASE_URL", "LISTEN_URL", "JWT_", "JWKS_", "APP", "DEFINITIONS")


def run_demo(*, host: str | None, port: int | None) -> None:
    for variable in list(os.environ):
        if variable.upper().startswith(tuple(PREFIX + name for name in NOT_FOR_THE_DEMO)):
            del os.environ[variable]
    folder = expanded(Path(os.environ.get(f"{PREFIX}DATA_DIR", "").strip() or f"{default_data_dir()}-demo"))
    with using_data_dir(folder):
        secret = _kept_secret(folder)
    settings = read_settings(
        host=host,
        port=port,
        workers=1,
        executor=True,
        data_dir=folder,
        definitions=EXAMPLES,
        jwt_secret=secret,
        log_format=os.environ.get(f"{PREFIX}LOG_FORMAT") or "text",
        log_level=os.environ.get(f"{PREFIX}LOG_LEVEL") or "warning",
    )
    serve(settings, routes=[_identities_route(settings), *_switch_routes(settings)], prepare=_seed_and_greet)


def _kept_secret(folder: Path) -> str:
    file = folder / "demo-secret"
    if not file.exists():
        if (folder / "postgres").exists():
            raise StartupError(
                f"{folder} holds a database that is not the demo's. Name another in {PREFIX}DATA_DIR."
            )
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
    if not file.read_text():
        file.write_text(secrets.token_hex(32))
    return file.read_text()


def _identities(settings: Settings) -> list[dict[str, str]]:
    return [
        {"name": identity.user, "description": description, "token": sign(identity, settings, TOKEN_LIFETIME)}
        for identity, description in PEOPLE
    ]


def _identities_route(settings: Settings) -> Route:
    verifier = TokenVerifier(settings)

    async def identities(request: Request) -> Response:
        # Other accounts on this machine, and web pages in its browser, can reach the port too.
        try:
            await verifier.verify(request.headers.get("authorization"))
        except Unauthenticated as refusal:
            return JSONResponse({"message": str(refusal)}, 401, {"www-authenticate": "Bearer"})
        return JSONResponse(_identities(settings), headers={"cache-control": "no-store"})

    return Route("/demo/identities", identities)


def _switch_routes(settings: Settings) -> list[BaseRoute]:
    """The web inbox with one more script, which switches between the demo's people."""
    files = WebInbox(settings.allowed_origins, FOLDER.parent / "demo")
    script = '<script type="module" src="demo/identity-switch.js"></script>'
    page = (FOLDER / "index.html").read_text("utf-8").replace("<script ", f"{script}<script ", 1)
    return [Route("/", HTMLResponse(page, headers=files.headers)), Mount("/demo", files)]


def _seed_and_greet(settings: Settings, url: str) -> None:
    async def run() -> None:
        async with open_engine(settings, executor=True) as engine:
            await seed(engine)

    seeded = settings.data_dir / "demo-seeded"
    if not seeded.exists():
        asyncio.run(run())
        seeded.touch()

    people = _identities(settings)
    first = people[0]
    tokens = "\n\n".join(f"{each['name']}: {each['description']}\n{each['token']}" for each in people)
    print(
        f"""
Tokens for the demo's people:

{tokens}

The GraphQL API is at {url}/graphql. Paste this to read {first["name"]}'s inbox:

curl {shlex.quote(f"{url}/graphql")} -H 'Content-Type: application/json' \\
  -d {shlex.quote(json.dumps({"query": QUERY}))} \\
  -H 'Authorization: Bearer {first["token"]}'

Open the web inbox as {first["name"]}:

{url}/#token={first["token"]}

The data is kept in {settings.data_dir.absolute()}; delete that folder to start afresh.
Ctrl-C stops the demo.""",
        flush=True,
    )
