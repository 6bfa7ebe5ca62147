"""An identity provider's public keys, kept fresh through rotations and kept in use through outages."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

import httpx
import jwt
import msgspec

from ..engine import Unavailable

logger = logging.getLogger(__name__)

# Anyone can send a token with a made-up key id, and must not be able to flood the provider with that.
SECONDS_BETWEEN_FETCHES = 1.0
# Nor to fill the places of requests in flight with ones that wait for a fetch.
MOST_WAITING = 50
SECONDS_BETWEEN_RETRIES = 5.0
FETCH_TIMEOUT_SECONDS = 5.0


class Document(msgspec.Struct):
    keys: list[dict[str, Any]]


class KeySet:
    def __init__(self, url: str, *, refresh: timedelta, on_change: Callable[[], None]) -> None:
        self._url = url
        self._refresh = refresh
        self._on_change = on_change
        self._client = httpx.AsyncClient(timeout=None)
        self._document: Document | None = None
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._fetching: asyncio.Task[bool] | None = None
        self._next_fetch_at = 0.0
        self._waiting = asyncio.Semaphore(MOST_WAITING)

    @property
    def loaded(self) -> bool:
        return self._document is not None

    async def key(self, key_id: str | None) -> jwt.PyJWK | None:
        """A key that is not known may be new, so it waits for a fetch and is never refused on old news."""
        if key_id not in self._keys:
            if self._waiting.locked():
                raise Unavailable("The identity provider's keys are being fetched. Try again.")
            async with self._waiting:
                if not await self._fetch():
                    raise Unavailable("The identity provider's keys could not be fetched.")
        return self._keys.get(key_id)

    async def keep_fresh(self) -> None:
        """Runs until cancelled. It is how a withdrawn key stops working."""
        period = self._refresh.total_seconds()
        try:
            while True:
                fetched = await self._fetch()
                await asyncio.sleep(period if fetched else min(period, SECONDS_BETWEEN_RETRIES))
        finally:
            if self._fetching:
                self._fetching.cancel()
            await self._client.aclose()

    async def _fetch(self) -> bool:
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._download())
        # All who wait share one fetch, which must outlast any of them that hangs up.
        return await asyncio.shield(self._fetching)

    async def _download(self) -> bool:
        await asyncio.sleep(max(0, self._next_fetch_at - time.monotonic()))
        self._next_fetch_at = time.monotonic() + SECONDS_BETWEEN_FETCHES
        try:
            async with asyncio.timeout(FETCH_TIMEOUT_SECONDS):
                response = await self._client.get(self._url)
            document = msgspec.json.decode(response.raise_for_status().content, type=Document)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, msgspec.DecodeError) as error:
            logger.warning("The key set could not be fetched: %s %s", type(error).__name__, error)
            return False
        if document != self._document:
            self._document, self._keys = document, _signing_keys(document)
            self._on_change()
            logger.info("The key set changed", extra={"key_ids": [name for name in self._keys if name]})
        return True


def _signing_keys(document: Document) -> dict[str | None, jwt.PyJWK]:
    keys: dict[str | None, jwt.PyJWK] = {}
    for entry in document.keys:
        # A symmetric key that is published is a secret that everyone knows.
        if entry.get("use", "sig") == "sig" and entry.get("kty") != "oct":
            # A kind of key that we cannot read must not hide the others.
            with suppress(jwt.PyJWTError, TypeError):
                keys[entry.get("kid")] = jwt.PyJWK(entry)
    if len(keys) == 1:
        # A token need not name the only key there is.
        keys[None] = next(iter(keys.values()))
    return keys
