"""Puts taskinbox together: as a server of its own, or as an endpoint in another application."""

# Lazy, because `taskinbox --help` passes through this file too.
lazy from ..graph.runtime import Credentials, QueryLimits, Unauthenticated
lazy from .app import create_app
lazy from .mounting import graphql_app
lazy from .settings import Settings
lazy from .tokens import TokenVerifier

__all__ = [
    "Credentials",
    "QueryLimits",
    "Settings",
    "TokenVerifier",
    "Unauthenticated",
    "create_app",
    "graphql_app",
]
