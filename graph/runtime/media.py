"""The media types of GraphQL over HTTP."""

from email.message import Message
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


def _media_type(text: str) -> Message:
    header = Message()
    header["content-type"] = text
    return header


@lru_cache(maxsize=64)
def accepted(header: bytes) -> Accepted:
    qualities: dict[str, float] = {}
    for part in (header.decode("latin-1") or "*/*").split(",", 32)[:32]:
        media = _media_type(part[:256])
        try:
            quality = float(str(media.get_param("q", "1")))
        except ValueError:
            continue
        if quality > 0:
            qualities[media.get_content_type()] = quality
    offers = [name for name in qualities if name in _JSON_RANGES]
    best = max(offers, key=lambda name: (qualities[name], "*" not in name), default="")
    return Accepted(_JSON_RANGES.get(best), "text/event-stream" in qualities)


@lru_cache(maxsize=64)
def is_json(content_type: bytes) -> bool:
    media = _media_type(content_type[:256].decode("latin-1"))
    charset = media.get_content_charset("utf-8")
    return media.get_content_type() == "application/json" and charset in ("utf-8", "utf8")
