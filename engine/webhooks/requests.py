"""One event as one signed request."""

import asyncio
import base64
import hmac
import time
from datetime import timedelta
from typing import NamedTuple

import httpx
from msgspec import Raw, json

from ..records import Event
from .endpoints import Webhook

MOST_RESPONSE_BYTES = 64 * 1024
LONGEST_RETRY_AFTER_SECONDS = 3600
# Shorter than servers keep an idle connection, so that none is closed under a request.
KEEP_ALIVE_SECONDS = 1.5


class Rebuff(NamedTuple):
    reason: str
    """In our own words, since it is stored and logged."""
    retry_after: timedelta = timedelta(0)


def body_of(event: Event, result_json: str | None) -> bytes:
    data: dict[str, object] = {
        "id": event.id,
        "tenant": event.tenant,
        "workflowId": event.workflow_id,
        "number": event.number,
        "definitionKey": event.definition_key,
        "taskId": event.task_id,
        "step": event.step,
        "actor": event.actor,
        "subject": event.subject,
        "details": Raw(event.details_json),
    }
    if event.type == "WORKFLOW_COMPLETED":
        data |= {"outcome": event.details["outcome"], "result": Raw(result_json or "null")}
    return json.encode({"type": event.type, "timestamp": event.at, "data": data})


class Sender:
    def __init__(self, webhook: Webhook) -> None:
        self._webhook, self._keys, self._url = webhook, webhook.keys(), httpx.URL(webhook.url)
        # A bare transport: a client would log the address, which often holds a secret, and keep cookies.
        self._transport = httpx.AsyncHTTPTransport(
            limits=httpx.Limits(max_connections=None, keepalive_expiry=KEEP_ALIVE_SECONDS)
        )

    async def close(self) -> None:
        await self._transport.aclose()

    async def send(self, id: str, body: bytes) -> Rebuff | None:
        """The status alone decides. The answer's body is read only to keep the connection."""
        request = httpx.Request("POST", self._url, content=body, headers=self._headers(id, body))
        response, reason = None, ""
        try:
            async with asyncio.timeout(self._webhook.timeout.total_seconds()):
                response = await self._transport.handle_async_request(request)
                async for _ in response.aiter_raw():
                    if response.num_bytes_downloaded > MOST_RESPONSE_BYTES:
                        break
        except TimeoutError:
            reason = "no answer in time"
        except (httpx.TransportError, OSError) as fault:
            reason = _cause(fault)
        finally:
            if response is not None:
                await response.aclose()
        if response is None:
            return Rebuff(reason)
        return None if response.is_success else Rebuff(f"HTTP {response.status_code}", _retry_after(response))

    def _headers(self, id: str, body: bytes) -> dict[str, str]:
        timestamp = str(int(time.time()))
        signed = f"{id}.{timestamp}.".encode() + body
        signatures = (base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in self._keys)
        authorization = self._webhook.authorization
        return {
            "content-type": "application/json",
            "user-agent": "taskinbox",
            "webhook-id": id,
            "webhook-timestamp": timestamp,
            "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
            **({"authorization": authorization} if authorization else {}),
        }


def _cause(fault: BaseException) -> str:
    """Such as ConnectError (SSLCertVerificationError). Messages can quote what the endpoint sent."""
    cause, root = fault, None
    while cause := cause.__cause__ or cause.__context__:
        root = cause if isinstance(cause, OSError) else root
    return type(fault).__name__ + (f" ({type(root).__name__})" if root else "")


def _retry_after(response: httpx.Response) -> timedelta:
    text = response.headers.get("retry-after", "")
    seconds = int(text[:9]) if text.isdecimal() else 0
    return timedelta(seconds=min(seconds, LONGEST_RETRY_AFTER_SECONDS))
