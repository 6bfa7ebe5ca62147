"""Webhook endpoints, read from TASKINBOX_WEBHOOK_<NAME>_<OPTION> variables."""

import os
import re
from collections.abc import Callable
from typing import Any

from ..engine.webhooks.endpoints import InvalidWebhook, Webhook
from .durations import read_duration
from .faults import StartupError

WEBHOOK_PREFIX = "TASKINBOX_WEBHOOK"


def comma_separated(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("must be a whole number")
    return int(text)


OPTIONS: dict[str, Callable[[str], object]] = {
    "url": str,
    "secret": str,
    "types": comma_separated,
    "definitions": comma_separated,
    "tenants": comma_separated,
    "authorization": str,
    "timeout": read_duration,
    "retries": lambda text: [read_duration(each) for each in comma_separated(text)],
    "concurrency": _whole_number,
}
_VARIABLE = re.compile(rf"{WEBHOOK_PREFIX}_(\w+)_({'|'.join(OPTIONS)})", re.IGNORECASE)
# What Kubernetes sets in every pod near a service whose name begins with taskinbox-webhook.
_SERVICE_LINK = re.compile(r".*_(SERVICE_HOST|PORT(_\w+)?)")


def read_webhooks() -> list[Webhook]:
    """A misspelt or empty filter is a fault: taking it as unset would send the endpoint everything."""
    given: dict[str, dict[str, Any]] = {}
    faults: list[str] = []
    for variable, text in sorted(os.environ.items()):
        if match := _VARIABLE.fullmatch(variable):
            name, option = match[1].lower(), match[2].lower()
            try:
                if not text.strip():
                    raise ValueError("is empty: give a value, or unset it")
                given.setdefault(name, {})[option] = OPTIONS[option](text.strip())
            except ValueError as error:
                faults.append(f"{variable}: {error}")
        elif variable.upper().startswith(WEBHOOK_PREFIX) and not _SERVICE_LINK.fullmatch(variable):
            endings = ", ".join(OPTIONS).upper()
            faults.append(f"{variable} is not a setting. {WEBHOOK_PREFIX}_<NAME>_ goes on with: {endings}")
    webhooks: list[Webhook] = []
    for name, options in given.items():
        try:
            webhooks.append(Webhook(name, options.pop("url", ""), options.pop("secret", ""), **options))
        except InvalidWebhook as error:
            faults.append(f"{WEBHOOK_PREFIX}_{name}_{error.option}".upper() + f": {error.problem}")
    if faults:
        raise StartupError("\n".join(faults))
    return webhooks
