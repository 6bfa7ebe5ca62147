"""Which web pages may use the endpoint: CORS for HTTP, and the same list for WebSockets."""

from collections.abc import Iterable, Mapping

Headers = list[tuple[bytes, bytes]]


class Origins:
    def __init__(self, allowed: Iterable[str]) -> None:
        self._allowed = {origin.strip().rstrip("/").lower().encode() for origin in allowed}

    def cors_headers(self, origin: bytes | None) -> Headers:
        if origin in self._allowed and origin != b"*":
            granted = [
                (b"access-control-allow-origin", origin),
                (b"access-control-allow-credentials", b"true"),
            ]
        elif origin and b"*" in self._allowed:
            granted = [(b"access-control-allow-origin", b"*")]
        else:
            return []
        return [*granted, (b"access-control-expose-headers", b"x-request-id, www-authenticate, retry-after")]

    def may_open_socket(self, headers: Mapping[bytes, bytes]) -> bool:
        """Browsers send cookies with any page's WebSocket, and leave the check to the server."""
        origin = headers.get(b"origin")
        if origin is None or origin in self._allowed or b"*" in self._allowed:
            return True
        return origin.partition(b"://")[2] == headers.get(b"host", b"?").lower()
