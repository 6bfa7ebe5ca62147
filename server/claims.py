"""Where a token's claims keep each part of an identity. Every provider has places of its own."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from ..engine import Identity, InvalidInput
from ..engine.identity import DEFAULT_TENANT
from ..graph.runtime import Unauthenticated
from .settings import Settings

DEFAULT_TENANT_CLAIM = "tenant"
ABSENT = sentinel("ABSENT")


def identity_from(claims: Mapping[str, object], settings: Settings) -> Identity:
    roles, queues = _names(claims, settings.jwt_roles_claim), _names(claims, settings.jwt_queues_claim)
    if len(roles) + len(queues) > (most := settings.limit.identity_groups):
        raise Unauthenticated(f"The token has more than the limit of {most:,} roles and queues.")
    permissions = _names(claims, settings.jwt_permissions_claim)
    tenant_path = settings.jwt_tenant_claim or DEFAULT_TENANT_CLAIM
    # Once the operator has named the claim, a token without it must not land in a shared tenant.
    untenanted = not settings.jwt_tenant_claim and _read(claims, tenant_path) is ABSENT
    try:
        return Identity(
            user=_name(claims, settings.jwt_user_claim),
            tenant=DEFAULT_TENANT if untenanted else _name(claims, tenant_path),
            roles=roles,
            queues=queues,
            permissions=tuple(word for scope in permissions for word in scope.split()),
        )
    except InvalidInput as refusal:
        raise Unauthenticated(f"The token's identity is not valid: {refusal.message}") from None


def claims_for(identity: Identity, settings: Settings) -> dict[str, Any]:
    """The claims that `identity_from` reads as this identity."""
    claims: dict[str, Any] = {}
    for paths, value in (
        ([settings.jwt_user_claim], identity.user),
        ([settings.jwt_tenant_claim or DEFAULT_TENANT_CLAIM], identity.tenant),
        (settings.jwt_roles_claim, sorted(identity.roles)),
        (settings.jwt_queues_claim, sorted(identity.queues)),
        (settings.jwt_permissions_claim, " ".join(sorted(identity.permissions))),
    ):
        if paths and value:
            *parents, last = _steps(paths[0])
            place = claims
            for parent in parents:
                place = place.setdefault(parent, {})
            place[last] = value
    return claims


def _steps(path: str) -> list[str]:
    """A JSON Pointer, one whole name such as `https://example.com/roles`, or names joined by dots."""
    if path.startswith("/"):
        return [step.replace("~1", "/").replace("~0", "~") for step in path[1:].split("/")]
    return [path] if ":" in path else path.split(".")


def _read(claims: object, path: str) -> object:
    for step in _steps(path):
        claims = cast(dict[str, object], claims).get(step, ABSENT) if isinstance(claims, dict) else ABSENT
    return claims


def _name(claims: object, path: str) -> str:
    value = _read(claims, path)
    if not isinstance(value, str) or not value.strip():
        raise Unauthenticated(f"The token needs a {path} claim that is text and not blank.")
    return value


def _names(claims: object, paths: Sequence[str]) -> tuple[str, ...]:
    names: list[str] = []
    for path in paths:
        value = _read(claims, path)
        if value not in (ABSENT, None, ""):
            for name in cast(list[object], value) if isinstance(value, list) else [value]:
                if not isinstance(name, str):
                    raise Unauthenticated(f"The token's {path} claim must be text or a list of text.")
                names.append(name)
    return tuple(names)
