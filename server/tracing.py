"""An OpenTelemetry span for each GraphQL request over HTTP.

Starlette's own middleware records the query string, which for a GET holds the operation's variables.
"""

import os
from collections.abc import Generator
from contextlib import contextmanager

from opentelemetry import propagate, trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send


@contextmanager
def traced(app: ASGIApp) -> Generator[ASGIApp]:
    """Exports as the standard OTEL_* variables say, and sends the last spans on leaving."""
    resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "taskinbox")})
    provider = TracerProvider(resource=resource)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    tracer = provider.get_tracer("taskinbox")

    async def with_span(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        with tracer.start_as_current_span(
            f"{scope['method']} /graphql",
            context=propagate.extract(Headers(scope=scope)),
            kind=trace.SpanKind.SERVER,
            attributes={"http.request.method": scope["method"], "http.route": "/graphql"},
            # Both would export an exception's message, which may quote a payload.
            record_exception=False,
            set_status_on_exception=False,
        ) as span:

            async def send_noting_status(message: Message) -> None:
                if message["type"] == "http.response.start":
                    span.set_attribute("http.response.status_code", message["status"])
                    if message["status"] >= 500:
                        span.set_status(trace.StatusCode.ERROR)
                await send(message)

            await app(scope, receive, send_noting_status)

    try:
        yield with_span
    finally:
        provider.shutdown()
