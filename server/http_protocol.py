"""uvicorn's fast HTTP parser, with the bound on a request's headers that it lacks."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

# Room for a token with a thousand roles of the longest names.
HEADER_BYTES = 512 * 1024


class BoundedHeaders(HttpToolsProtocol):
    _header_bytes = 0
    _in_headers = False

    def data_received(self, data: bytes | memoryview) -> None:
        if self._in_headers:
            self._header_bytes += len(data)
            if self._header_bytes > HEADER_BYTES:
                return self.send_400_response(
                    f"The request's headers are over the limit of {HEADER_BYTES} bytes."
                )
        return super().data_received(data)

    def on_message_begin(self) -> None:
        self._in_headers, self._header_bytes = True, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._in_headers = False
        super().on_headers_complete()
