"""Tells a definition's author where a step failed and why. Callers learn only the fixed reason."""

import logging

from .plan import Reason, Scope, StepFailure

logger = logging.getLogger("taskinbox.definitions")


def logged_failure(reason: Reason, scope: Scope, place: str, cause: str) -> StepFailure:
    """`place` and `cause` may quote the definition, but never a payload or the state."""
    id, key, version = (scope.workflow.get(name) for name in ("id", "key", "version"))
    logger.warning(
        "Workflow %s, definition %s version %s, %s: %s %s", id, key, version, place, reason.value, cause
    )
    return StepFailure(reason)
