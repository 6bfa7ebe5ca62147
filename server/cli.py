"""The `taskinbox` command. Its imports are lazy, so that --help is quick."""

import atexit
import gc
import signal
import sys
from collections.abc import Generator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Annotated
lazy from importlib.metadata import version

import typer
from typer import Argument, Option

from .faults import StartupError
lazy from ..engine import Identity, Permission, Refusal, SchemaMismatch, Unavailable
lazy from . import maintenance, serving, webhook_commands
lazy from .database import open_database
lazy from .demo import run_demo
lazy from .durations import read_duration
lazy from .loading import read_files
lazy from .settings import read_settings
lazy from .tokens import sign

app = typer.Typer(
    description="A GraphQL backend for work that waits on people."
    " Settings are TASKINBOX_* environment variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Host = Annotated[str | None, Option(description="The address to listen on.  [default: 127.0.0.1]")]
Port = Annotated[int | None, Option(ge=0, le=65535, description="0 picks a free port.  [default: 8000]")]
Files = Annotated[
    list[Path], Argument(exists=True, description="YAML or JSON definitions, or folders of them.")
]


def show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"taskinbox {version('taskinbox')}")
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, Option("--version", callback=show_version, is_eager=True, description="Show the version.")
    ] = False,
) -> None:
    # By default these end the process on the spot, and would leave a private database running.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    # Collecting all that was imported, only to exit, takes a third of a short command's time.
    atexit.register(gc.freeze)


@contextmanager
def explained() -> Generator[None]:
    """Shows what the operator can put right as a message, with no traceback."""
    try:
        yield
    except (StartupError, SchemaMismatch, Unavailable, Refusal) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None


@app.command()
def demo(host: Host = None, port: Port = None) -> None:
    """Try it out, with sample tasks and people to sign in as."""
    with explained():
        run_demo(host=host, port=port)


@app.command()
def serve(
    host: Host = None,
    port: Port = None,
    workers: Annotated[
        int | None, Option(ge=1, description="How many processes serve.  [default: 1]")
    ] = None,
    definitions: Annotated[
        Path | None, Option(metavar="DIR", description="A folder of definitions to publish for every tenant.")
    ] = None,
    application: Annotated[
        str | None, Option("--app", metavar="MODULE:ATTRIBUTE", description="Definitions written in Python.")
    ] = None,
    executor: Annotated[
        bool | None,
        Option(description="Whether this node applies commands and fires timers.  [default: executor]"),
    ] = None,
) -> None:
    """Serve the GraphQL API and the web inbox."""
    with explained():
        serving.serve(
            read_settings(
                host=host,
                port=port,
                workers=workers,
                definitions=definitions,
                app=application,
                executor=executor,
            )
        )


@app.command()
def migrate() -> None:
    """Create or upgrade the database's tables."""
    with explained(), open_database(read_settings(), upgrade=True):
        typer.echo("The database is up to date.")


@app.command()
def token(
    user: Annotated[str, Argument(description="Who the token is for.")],
    tenant: Annotated[str, Option(description="Their tenant.")] = "default",
    role: Annotated[
        list[str] | None, Option(description="A role that they hold. Repeat it for more.")
    ] = None,
    queue: Annotated[
        list[str] | None, Option(description="A queue that they work. Repeat it for more.")
    ] = None,
    permission: Annotated[
        list[str] | None, Option(description="Such as workflows:start. Repeat it for more.")
    ] = None,
    expires_in: Annotated[str, Option(metavar="DURATION", description="Such as 15m or 30d.")] = "1h",
) -> None:
    """Print a token signed with TASKINBOX_JWT_SECRET."""
    with explained():
        identity = Identity(user, tenant, tuple(role or ()), tuple(queue or ()), tuple(permission or ()))
        typer.echo(sign(identity, read_settings(), duration_option("--expires-in", expires_in)))
    # Only warnings, since a policy may have permissions of its own, and a directory's names have commas.
    for name in sorted(set(" ".join(identity.permissions).split()) - set(Permission)):
        typer.echo(f"Warning: {name} is none of the permissions {', '.join(Permission)}.", err=True)
    for name in (*identity.roles, *identity.queues):
        if "," in name:
            typer.echo(f"Warning: {name} is taken as one name. Repeat the option to give more.", err=True)


@app.command()
def check(files: Files) -> None:
    """Report every fault in definitions. Needs no database."""
    with explained():
        for plan in read_files(files, read_settings().limit):
            typer.echo(f"{plan.key} version {plan.version} is valid.")


@app.command()
def publish(
    files: Files,
    tenant: Annotated[
        str | None, Option(description="Publish for this tenant, not for every tenant.")
    ] = None,
) -> None:
    """Publish definitions. Running nodes need no restart."""
    with explained():
        maintenance.publish(read_settings(), files, tenant)


@app.command()
def purge(
    older_than: Annotated[
        str, Option(metavar="DURATION", description="How long ago they ended, such as 90d.")
    ],
    dry_run: Annotated[bool, Option("--dry-run", description="Count them and delete nothing.")] = False,
) -> None:
    """Delete ended workflows with their tasks and history."""
    with explained():
        maintenance.purge(read_settings(), duration_option("--older-than", older_than), dry_run=dry_run)


webhooks = typer.Typer(description="See and replay what webhooks failed to deliver.", no_args_is_help=True)
app.add_typer(webhooks, name="webhooks")

Endpoint = Annotated[str, Argument(description="The endpoint's name, as in its settings.")]


@webhooks.command()
def status() -> None:
    """Count what each endpoint has yet to get."""
    with explained():
        webhook_commands.run(webhook_commands.status)


@webhooks.command()
def failed(
    name: Endpoint, limit: Annotated[int, Option(ge=1, le=10**9, description="The most to list.")] = 100
) -> None:
    """List the events that an endpoint has not taken, oldest first."""
    with explained():
        webhook_commands.run(webhook_commands.failed, name.lower(), limit)


@webhooks.command()
def replay(
    name: Endpoint, workflow: Annotated[str | None, Option(description="Only this workflow's.")] = None
) -> None:
    """Send failed events again now, with those that wait behind them."""
    with explained():
        webhook_commands.run(webhook_commands.replay, name.lower(), workflow)


@webhooks.command()
def skip(name: Endpoint, workflow: Annotated[str, Option(description="The workflow's id.")]) -> None:
    """Never send a workflow's failed event, and go on with its next."""
    with explained():
        webhook_commands.run(webhook_commands.skip, name.lower(), workflow)


@webhooks.command()
def forget(name: Endpoint) -> None:
    """Drop all that is kept for an endpoint that has left the settings."""
    with explained():
        webhook_commands.run(webhook_commands.forget, name.lower())


def duration_option(name: str, text: str) -> timedelta:
    try:
        return read_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=name) from None
