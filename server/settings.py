"""Everything that an operator can set, read from TASKINBOX_* variables."""

import dataclasses
import difflib
import os
import re
from datetime import timedelta
from importlib.metadata import distributions
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from ..engine import Limits
from ..graph.runtime import QueryLimits
from .durations import read_duration
from .faults import StartupError
from .webhook_settings import WEBHOOK_PREFIX, comma_separated, read_webhooks

PREFIX = "TASKINBOX_"
LIMIT_GROUPS = {"limit": Limits, "query_limit": QueryLimits}
SHORTEST_SECRET = 32
LARGEST_LIMIT = 2**31 - 1


def _duration(value: object) -> object:
    return read_duration(value) if isinstance(value, str) else value


def _comma_separated(value: object) -> object:
    return comma_separated(value) if isinstance(value, str) else value


def _lower_case(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _origin(text: str) -> str:
    """A browser sends its origin in lower case, with no slash at the end and no default port."""
    origin = re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", text.lower().removesuffix("/"))
    if origin != "*" and not re.fullmatch(
        r"[a-z][a-z0-9+.-]*://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?", origin, re.A
    ):
        raise ValueError(
            f"{text!r} is not an origin such as https://app.example.com, with no path or wildcard"
        )
    return origin


def _postgres_url(url: SecretStr) -> SecretStr:
    text = url.get_secret_value().strip()
    if not re.match(r"postgres(ql)?(\+\w+)?://", text):
        raise ValueError("must look like postgresql://user:password@host:5432/database")
    # The driver would read part of such a password as the port, and quote it in its error.
    host = r"(\[[\w:.%]+\]|[^\[\]/?#@:,]*)(:\d+)?"
    shape = rf"[\w+]+://([^\[\]/?#@]*@)?{host}(,{host})*(/[^@?#]*)?(\?[^#]*)?"
    if not re.fullmatch(shape, text) or re.search(r"[?&]port=[\d,]*[^\d,&]", text):
        raise ValueError("has a port that is not a number, or one of @ / ? # [ ] that is not percent-encoded")
    return SecretStr(text)


def _long_secret(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if len(text.encode()) < SHORTEST_SECRET:
        raise ValueError(f"must be at least {SHORTEST_SECRET} bytes long; `openssl rand -hex 32` makes one")
    if text.startswith(("-----BEGIN", "ssh-", "{")):
        raise ValueError(f"looks like a key, not a shared secret; public keys come from {PREFIX}JWKS_URL")
    return SecretStr(text)


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/]+(/\S*)?", url):
        raise ValueError("must be an address that begins with https:// or http://")
    return url


def _trimmed(given: dict[str, Any]) -> dict[str, Any]:
    """Values from a file with Windows line ends, or from a mounted secret, come with white space."""
    kept: dict[str, Any] = {}
    for name, value in given.items():
        if isinstance(value, dict):
            kept[name] = _trimmed(cast("dict[str, Any]", value))
        elif not isinstance(value, str):
            kept[name] = value
        elif value.strip():
            kept[name] = value.strip()
    return kept


def expanded(folder: Path) -> Path:
    """As in a shell, a ~ that names nobody's home stays as it is."""
    return Path(os.path.expanduser(folder))


def default_data_dir() -> Path:
    """The same from any working folder, so that `publish` finds the database that `serve` runs."""
    return expanded(Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")) / "taskinbox"


Delay = Annotated[timedelta, BeforeValidator(_duration)]
Duration = Annotated[Delay, Field(gt=timedelta(0))]
Folder = Annotated[Path, AfterValidator(expanded)]
Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_comma_separated)]
Origins = Annotated[
    tuple[Annotated[str, AfterValidator(_origin)], ...], NoDecode, BeforeValidator(_comma_separated)
]
PostgresUrl = Annotated[SecretStr, AfterValidator(_postgres_url)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_ignore_empty=True,
        env_nested_delimiter="_",
        env_nested_max_split=1,
        hide_input_in_errors=True,
        frozen=True,
    )

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: PositiveInt = 1
    allowed_origins: Origins = ()
    shutdown_delay: Delay = timedelta(0)
    shutdown_timeout: Duration = timedelta(seconds=20)

    definitions: Folder | None = None
    app: str | None = None
    executor: bool = True

    database_url: PostgresUrl | None = None
    pool_size: PositiveInt = 10
    listen: bool = True
    listen_url: PostgresUrl | None = None
    poll_interval: Duration = timedelta(seconds=1)
    cursor_lifetime: Duration = timedelta(days=7)
    data_dir: Folder = Field(default_factory=default_data_dir)
    postgres_programs: Folder | None = None

    jwt_secret: Annotated[SecretStr, AfterValidator(_long_secret)] | None = None
    jwks_url: Annotated[str, AfterValidator(_web_address)] | None = None
    jwks_refresh: Duration = timedelta(minutes=5)
    jwt_issuer: str | None = None
    jwt_audience: Annotated[Names, Field(min_length=1)] = ("taskinbox",)
    jwt_user_claim: str = "sub"
    jwt_tenant_claim: str | None = None
    jwt_roles_claim: Names = ("roles",)
    jwt_queues_claim: Names = ("queues",)
    jwt_permissions_claim: Names = ("scope",)

    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(_lower_case)] = "info"
    log_format: Annotated[Literal["json", "text"], BeforeValidator(_lower_case)] = "json"
    log_error_messages: bool = False
    access_log: bool = False
    tracing: bool = False

    limit: Limits = Limits()
    query_limit: QueryLimits = QueryLimits()

    _trim = model_validator(mode="before")(_trimmed)

    @field_validator("port", mode="before")
    @classmethod
    def _not_a_service_link(cls, port: object) -> object:
        """Kubernetes sets TASKINBOX_PORT=tcp://... in every pod near a service named taskinbox."""
        return cls.model_fields["port"].default if str(port).startswith("tcp://") else port

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.jwt_secret and self.jwks_url:
            raise ValueError(f"Set {PREFIX}JWT_SECRET or {PREFIX}JWKS_URL, not both")
        if self.jwks_url and not self.jwt_issuer:
            raise ValueError(f"{PREFIX}JWKS_URL needs {PREFIX}JWT_ISSUER, the `iss` of the provider's tokens")
        if self.tracing and not any(distributions(name="opentelemetry-exporter-otlp-proto-http")):
            raise ValueError(f"{PREFIX}TRACING needs OpenTelemetry: install taskinbox with its `otel` extra")
        for group in LIMIT_GROUPS:
            for name, value in dataclasses.asdict(getattr(self, group)).items():
                if not 0 < value <= LARGEST_LIMIT:
                    raise ValueError(
                        f"{_variable(group, name)}: must be more than 0 and at most {LARGEST_LIMIT}"
                    )
        return self


def variable_names() -> list[str]:
    plain = [_variable(name) for name in Settings.model_fields if name not in LIMIT_GROUPS]
    return plain + [
        _variable(group, field.name)
        for group, limits in LIMIT_GROUPS.items()
        for field in dataclasses.fields(limits)
    ]


def read_settings(**options: Any) -> Settings:
    """The settings, or an error with every fault. `options` that were given win over the environment."""
    faults = _misspelt_variables()
    if not os.environ.get(f"{PREFIX}DATABASE_URL", "unset").strip():
        # Most often a secret that failed to load. Going on would put the data in the wrong place.
        faults.append(f"{PREFIX}DATABASE_URL is empty: give a URL, or unset it to use a private database")
    try:
        read_webhooks()
    except StartupError as error:
        faults.append(str(error))
    try:
        settings = Settings(**{name: value for name, value in options.items() if value is not None})
        if not faults:
            return settings
    except SettingsError as error:
        faults.append(str(error))
    except ValidationError as error:
        for fault in error.errors():
            names = [part for part in fault["loc"] if isinstance(part, str)]
            message = fault["msg"].removeprefix("Value error, ")
            faults.append(f"{_variable(*names)}: {message}" if names else message)
    raise StartupError("\n".join(faults))


def _variable(*names: str) -> str:
    return PREFIX + "_".join(names).upper()


def _misspelt_variables() -> list[str]:
    """Names that resemble no setting are left alone: platforms and applications share the prefix."""
    known = [name.removeprefix(PREFIX) for name in variable_names()]
    faults: list[str] = []
    for variable in sorted(os.environ):
        name = variable.upper().removeprefix(PREFIX)
        if variable.upper().startswith(PREFIX) and name not in known and WEBHOOK_PREFIX not in PREFIX + name:
            likeness = 0 if "LIMIT" in name else 0.8
            for meant in difflib.get_close_matches(name, known, n=1, cutoff=likeness):
                faults.append(f"{variable} is not a setting. Did you mean {PREFIX}{meant}?")
    return faults
