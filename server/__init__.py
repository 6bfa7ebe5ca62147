"""Puts taskinbox together: as a server of its own, or as an endpoint in another application."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..graph.runtime import Credentials, QueryLimits, Unauthenticated
    from .app import create_app
    from .mounting import graphql_app
    from .settings import Settings
    from .tokens import TokenVerifier

__all__ = [
    "Credentials",
    "QueryLimits",
    "Settings",
    "TokenVerifier",
    "Unauthenticated",
    "create_app",
    "graphql_app",
]

_HOMES = {
    "Credentials": "..graph.runtime",
    "QueryLimits": "..graph.runtime",
    "Settings": ".settings",
    "TokenVerifier": ".tokens",
    "Unauthenticated": "..graph.runtime",
    "create_app": ".app",
    "graphql_app": ".mounting",
}


def __getattr__(name: str) -> object:
    """Imports on first use, because `taskinbox --help` passes through this file too."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
