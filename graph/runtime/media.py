"""The media types of GraphQL over HTTP."""

from functools import lru_cache
from typing import NamedTuple

GRAPHQL_RESPONSE = b"application/graphql-response+json; charset=utf-8"
PLAIN_JSON = b"application/json; charset=utf-8"

_JSON_RANGES = {
    "application/graphql-response+json": GRAPHQL_RESPONSE,
    "application/json": PLAIN_JSON,
    "application/*": PLAIN_JSON,
    "*/*": PLAIN_JSON,
}


class Accepted(NamedTuple):
    json: bytes | None
    events: bool


def _media_type(text: str) -> tuple[str, dict[str, str]]:
    """The name and the parameters. The standard library's parser raises on some that use `*`."""
    name, *parameters = text.lower().split(";")
    pairs = (each.partition("=") for each in parameters)
    return name.strip(), {key.strip(): value.strip(' \t"') for key, _, value in pairs}


@lru_cache(maxsize=64)
def accepted(header: bytes) -> Accepted:
    qualities: dict[str, float] = {}
    for part in (header.decode("latin-1") or "*/*").split(",", 32)[:32]:
        name, parameters = _media_type(part[:256])
        try:
            quality = float(parameters.get("q", "1"))
        except ValueError:
            continue
        if quality > 0:
            qualities[name] = quality
    offers = [name for name in qualities if name in _JSON_RANGES]
    best = max(offers, key=lambda name: (qualities[name], "*" not in name), default="")
    return Accepted(_JSON_RANGES.get(best), "text/event-stream" in qualities)


@lru_cache(maxsize=64)
def is_json(content_type: bytes) -> bool:
    name, parameters = _media_type(content_type[:256].decode("latin-1"))
    return name == "application/json" and parameters.get("charset", "utf-8") in ("utf-8", "utf8")
