"""Who is acting."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from . import arguments

DEFAULT_TENANT = "default"
# A tenant and a name share an index entry, which PostgreSQL caps at about 2,700 bytes.
LONGEST_NAME = 255


class Permission(StrEnum):
    MANAGE_TASKS = "tasks:manage"
    START = "workflows:start"
    IMPERSONATE = "workflows:impersonate"
    SIGNAL = "workflows:signal"
    MANAGE_WORKFLOWS = "workflows:manage"
    READ_EVENTS = "events:read"
    READ_DEFINITIONS = "definitions:read"
    WRITE_DEFINITIONS = "definitions:write"
    ALL_TENANTS = "tenants:all"


@dataclass(frozen=True, init=False)
class Identity:
    """A user, with the roles, queues and permissions that the token or the host application gives them."""

    user: str
    tenant: str
    roles: tuple[str, ...]
    queues: tuple[str, ...]
    permissions: tuple[str, ...]

    def __init__(
        self,
        user: str,
        tenant: str = DEFAULT_TENANT,
        roles: Iterable[str] = (),
        queues: Iterable[str] = (),
        permissions: Iterable[str] = (),
    ) -> None:
        vars(self).update(
            user=arguments.name(user, "user", LONGEST_NAME),
            tenant=arguments.name(tenant, "tenant", LONGEST_NAME),
            roles=tuple(arguments.names(roles, "roles", LONGEST_NAME)),
            queues=tuple(arguments.names(queues, "queues", LONGEST_NAME)),
            permissions=tuple(map(str, arguments.names(permissions, "permissions", LONGEST_NAME))),
        )
