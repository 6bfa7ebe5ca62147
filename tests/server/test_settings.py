import dataclasses
import re
from datetime import timedelta

import pytest
from support.nodes import CHECKOUT
from taskinbox.server.faults import StartupError
from taskinbox.server.settings import LIMIT_GROUPS, Settings, read_settings, variable_names


@pytest.fixture
def read(monkeypatch):
    def with_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"TASKINBOX_{name}", value)
        return read_settings()

    return with_variables


def test_every_limit_is_a_setting(read):
    limits = [
        (group, field.name) for group, kind in LIMIT_GROUPS.items() for field in dataclasses.fields(kind)
    ]
    settings = read(**{f"{group}_{name}".upper(): str(n) for n, (group, name) in enumerate(limits, 1)})
    assert [getattr(getattr(settings, group), name) for group, name in limits] == list(
        range(1, len(limits) + 1)
    )


def test_one_limit_leaves_the_others_at_their_defaults(read):
    assert read(LIMIT_PAGE_SIZE="20").limit == dataclasses.replace(LIMIT_GROUPS["limit"](), page_size=20)


def test_values_are_read_as_people_type_them(read):
    settings = read(
        ALLOWED_ORIGINS=" https://App.example.com/ , http://localhost:5173,https://b.example.com:443,",
        POLL_INTERVAL="250ms",
        CURSOR_LIFETIME="P30D",
        JWT_SECRET="s" * 32 + "\n",
        LOG_LEVEL="DEBUG",
        JWKS_URL="",
        LISTEN="off",
        DATA_DIR="~/inbox",
    )
    assert settings.allowed_origins == (
        "https://app.example.com",
        "http://localhost:5173",
        "https://b.example.com",
    )
    assert (settings.poll_interval, settings.cursor_lifetime) == (timedelta(seconds=0.25), timedelta(days=30))
    assert settings.jwt_secret.get_secret_value() == "s" * 32
    assert (settings.log_level, settings.jwks_url, settings.listen) == ("debug", None, False)
    assert settings.data_dir.is_absolute()


def test_windows_line_ends_change_no_value(read):
    given = {"EXECUTOR": "false", "LOG_FORMAT": "text", "DATA_DIR": "/srv/inbox", "LIMIT_PAGE_SIZE": "20"}
    given |= dict.fromkeys(("WORKERS", "JWT_TENANT_CLAIM", "JWT_AUDIENCE", "LIMIT_BULK_SIZE"), "")
    assert read(**given) == read(**{name: value + "\r" for name, value in given.items()})


def test_variables_that_kubernetes_adds_do_no_harm(read):
    settings = read(
        PORT="tcp://127.0.0.1:80", SERVICE_HOST="127.0.0.1", SERVICE_PORT="80", PORT_80_TCP_PORT="80"
    )
    assert settings.port == 8000


def test_options_win_over_variables(read):
    read(PORT="1234", WORKERS="3")
    settings = read_settings(port=0, workers=None)
    assert (settings.port, settings.workers) == (0, 3)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"JWT_SECRET": "hunter2"}, "TASKINBOX_JWT_SECRET: must be at least 32 bytes"),
        ({"JWT_SECRET": "-----BEGIN PUBLIC KEY-----hunter2" * 2}, "looks like a key"),
        ({"JWKS_URL": "https://id.example.com/keys"}, "needs TASKINBOX_JWT_ISSUER"),
        ({"JWKS_URL": "id.example.com/keys"}, "TASKINBOX_JWKS_URL: must be an address"),
        ({"JWKS_URL": "https://id.example.com", "JWT_SECRET": "hunter2" * 5}, "not both"),
        ({"DATABASE_URL": "mysql://me:hunter2@db/x"}, "TASKINBOX_DATABASE_URL: must look like postgresql://"),
        ({"DATABASE_URL": ""}, "TASKINBOX_DATABASE_URL is empty"),
        ({"DATABASE_URL": "\r"}, "TASKINBOX_DATABASE_URL is empty"),
        ({"DATABASE_URL": "postgres://me:hunter2@/x?port=abc"}, "port that is not a number"),
        ({"LIMIT_DEFINITION_BYTES": "9" * 20}, "at most 2147483647"),
        ({"DATABSE_URL": "postgres://me:hunter2@db/x"}, "Did you mean TASKINBOX_DATABASE_URL?"),
        ({"LIMIT_PAYLOAD": "5"}, "Did you mean TASKINBOX_LIMIT_PAYLOAD_"),
        ({"LIMIT_PAGE_SIZE": "0"}, "TASKINBOX_LIMIT_PAGE_SIZE: must be more than 0"),
        ({"LIMIT_PAGE_SIZE": "many"}, "TASKINBOX_LIMIT_PAGE_SIZE: Input should be a valid integer"),
        ({"POLL_INTERVAL": "5"}, "TASKINBOX_POLL_INTERVAL: '5' is not a duration"),
        ({"POLL_INTERVAL": "0s"}, "TASKINBOX_POLL_INTERVAL: Input should be greater than"),
        ({"ALLOWED_ORIGINS": "https://a.example.com/inbox"}, "is not an origin"),
        ({"ALLOWED_ORIGINS": "https://*.example.com"}, "is not an origin"),
        ({"JWT_AUDIENCE": ","}, "TASKINBOX_JWT_AUDIENCE"),
    ],
)
def test_a_fault_names_its_variable_and_no_secret(read, variables, message):
    with pytest.raises(StartupError, match=re.escape(message)) as raised:
        read(**variables)
    assert "hunter2" not in str(raised.value)


def test_faults_come_all_at_once(read):
    with pytest.raises(StartupError) as raised:
        read(POOL_SIZE="0", LOG_FORMAT="xml", JWT_SECRT="x")
    assert len(str(raised.value).splitlines()) == 3


def test_the_manual_lists_every_setting_and_each_limits_default():
    rows = dict(
        re.findall(r"^\| `(TASKINBOX_\w+)` \| (.*?) \|", (CHECKOUT / "docs/settings.md").read_text(), re.M)
    )
    assert set(rows) == set(variable_names())
    for group in LIMIT_GROUPS:
        for name, default in dataclasses.asdict(getattr(Settings(), group)).items():
            assert rows[f"TASKINBOX_{group}_{name}".upper()] == f"`{default}`"
