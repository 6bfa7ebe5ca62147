"""A real node as its operator sees it: probes, metrics, logs, traces and shutdown."""

import json
import os
import re
import signal
import socket
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.loopback import http_server
from support.nodes import CHECKOUT, EXAMPLES, Node, bearer, eventually, token
from taskinbox.engine import Engine, Identity
from taskinbox.server.http_protocol import HEADER_BYTES
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

VIEWER = "{ viewer { user } }"
COUNTING = "subscription { inboxCountChanged }"
START = """mutation ($payload: JSON, $key: String!) {
  workflowStart(input: {key: "expense", payload: $payload, idempotencyKey: $key, wait: false}) {
    userErrors { code }
  }
}"""
ORIGIN = "https://app.example.com"


@pytest.fixture(scope="module")
def node(new_database):
    """It has no executor, so what it records stays recorded."""
    settings = {"access_log": True, "log_level": "debug", "allowed_origins": ORIGIN, "executor": False}
    with new_database() as url, Node(url, definitions=EXAMPLES, query_limit_depth=5, **settings) as running:
        yield running


def scrape(node):
    text = node.http.get("/metrics", headers={"connection": "close"}).text
    return {
        (sample.name, *sample.labels.values()) if sample.labels else sample.name: sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


@contextmanager
def subscribed(node):
    with connect(node.websocket_url, subprotocols=["graphql-transport-ws"], proxy=None) as websocket:
        websocket.send(
            json.dumps({"type": "connection_init", "payload": {"authorization": f"Bearer {token()}"}})
        )
        assert json.loads(websocket.recv(30))["type"] == "connection_ack"
        websocket.send(json.dumps({"type": "subscribe", "id": "1", "payload": {"query": COUNTING}}))
        assert json.loads(websocket.recv(30))["type"] == "next"
        yield websocket


def refuses_connections(node):
    try:
        socket.create_connection(("127.0.0.1", node.port)).close()
    except ConnectionError:
        return True


def test_settings_reach_the_endpoint(node):
    anonymous = node.http.post("/graphql", json={"query": VIEWER}, headers={"origin": ORIGIN})
    assert (anonymous.status_code, anonymous.headers["access-control-allow-origin"]) == (401, ORIGIN)
    deep = node.post("{ __schema { types { fields { type { ofType { name } } } } } }", token()).json()
    assert deep["errors"][0]["extensions"]["code"] == "LIMIT_EXCEEDED"
    with subscribed(node) as websocket:
        assert "sec-websocket-extensions" not in websocket.response.headers


def test_nothing_of_the_demo_is_served(node):
    assert node.http.get("/demo/identities", headers=bearer(token())).status_code == 404


def test_a_socket_on_another_path_is_turned_away(node):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{node.port}/elsewhere", proxy=None)


def test_the_largest_token_fits_and_endless_headers_do_not(node):
    largest = token(roles=[str(n).zfill(255) for n in range(1000)])
    assert node.ask(VIEWER, largest) == {"viewer": {"user": "ann"}}
    with socket.create_connection(("127.0.0.1", node.port), timeout=30) as client, suppress(ConnectionError):
        client.sendall(
            b"GET /healthz HTTP/1.1\r\nhost: x\r\nfiller: " + b"x" * HEADER_BYTES * 2 + b"\r\n\r\n"
        )
        assert b" 400 " in client.recv(100)


def test_logs_are_json_with_request_ids_and_hold_no_token_or_payload(node):
    ann, payload = token(permissions=["workflows:start"]), {"amount": "MARKER", "MARKER": 1}
    node.post(START, ann, payload=payload, key="MARKER")
    node.post(START, ann + "MARKER", payload=payload, key="k")
    node.post("{ MARKER", ann)
    node.http.get("/graphql", params={"query": VIEWER, "variables": json.dumps(payload)}, headers=bearer(ann))
    with connect(
        f"{node.websocket_url}?MARKER", subprotocols=["graphql-transport-ws"], proxy=None
    ) as websocket:
        websocket.send(json.dumps({"type": "connection_init", "payload": {"authorization": "MARKER"}}))
    node.http.post("/graphql", json={"query": VIEWER}, headers=bearer(ann) | {"x-request-id": "mine"})

    [line] = eventually(lambda: [line for line in node.logs if line.get("request_id") == "mine"])
    assert (line["message"], line["code"], line["level"]) == ("query", "OK", "info")
    assert len(node.logs) == len(node.output.splitlines())
    assert not re.search(f"MARKER|{ann.rpartition('.')[2]}", node.output)


def test_metrics_show_work_that_waits_and_name_no_tenant(node):
    ann = token("zoe", tenant="acme", permissions=["workflows:start"])
    node.ask(START, ann, payload={"amount": 5, "purpose": "Tea"}, key="k")
    node.post(VIEWER, "bad")
    figures = scrape(node)
    assert figures["taskinbox_executor_lag_seconds"] > 0
    assert figures["taskinbox_operation_seconds_count", "mutation"] > 0
    assert figures["taskinbox_errors_total", "UNAUTHENTICATED", "request"] > 0
    assert figures["taskinbox_pool_connections"] > 0
    text = node.http.get("/metrics").text
    assert not re.search("acme|zoe|expense", text)
    documented = re.findall(r"^\| `(taskinbox_\w+)`", (CHECKOUT / "docs/deploying.md").read_text(), re.M)
    assert set(documented) == set(re.findall(r"^# TYPE (\w+)(?<!_created) ", text, re.M))


async def test_metrics_show_overdue_timers_and_events_that_a_node_has_not_read(database_url, examples, clock):
    with Node(database_url, executor=False, listen=False, poll_interval="1h") as deaf:
        idle = scrape(deaf)
        assert (idle["taskinbox_timers_overdue"], idle["taskinbox_feed_lag_seconds"]) == (0, 0)
        async with Engine(database_url, definitions=examples) as engine:
            ann = engine.acting_as(Identity("ann", permissions=["workflows:start"]))
            await ann.start("expense", {"amount": 5, "purpose": "Tea"}, idempotency_key="1", wait=True)
        await clock.advance(days=10)
        behind = scrape(deaf)
    assert behind["taskinbox_timers_overdue"] == 1
    assert behind["taskinbox_feed_lag_seconds"] == pytest.approx(10 * 86_400, abs=600)


def test_without_its_database_a_node_is_alive_and_not_ready_and_then_recovers(node, cluster):
    cluster.stop()
    try:
        assert node.http.get("/healthz").status_code == 200
        assert node.http.get("/readyz").json() == {"status": "no database"}
        figures = scrape(node)
        assert figures["taskinbox_database_up"] == 0
        assert "taskinbox_executor_lag_seconds" not in figures
    finally:
        cluster.start()
    node.wait_until_ready()


def test_workers_answer_for_each_other_are_replaced_and_end_with_their_parent(database_url):
    with Node(database_url, workers=2, access_log=True) as node, ExitStack() as sockets:
        eventually(lambda: scrape(node)["taskinbox_workers"] == 2)

        def both_have_served():
            node.http.post(
                "/graphql", json={"query": VIEWER}, headers=bearer(token()) | {"connection": "close"}
            )
            return len({line["pid"] for line in node.logs if line["message"] == "query"}) == 2

        eventually(both_have_served)
        served = [line["pid"] for line in node.logs if line["message"] == "query"]
        for _ in range(6):
            sockets.enter_context(subscribed(node))
        eventually(lambda: scrape(node)["taskinbox_sockets"] == 6)

        os.kill(served[0], signal.SIGKILL)
        sockets.close()
        eventually(lambda: scrape(node)["taskinbox_sockets"] == 0)
        eventually(lambda: scrape(node)["taskinbox_workers"] == 2)
        assert scrape(node)["taskinbox_operation_seconds_count", "query"] == len(served)

        node.process.kill()
        eventually(lambda: refuses_connections(node))


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_ends_streams_and_lets_requests_finish(database_url, workers):
    body = json.dumps({"query": VIEWER}).encode()
    head = (
        f"POST /graphql HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {token()}\r\nexpect: 100-continue\r\n"
        f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
    )
    streaming = bearer(token()) | {"accept": "text/event-stream"}
    with (
        Node(database_url, workers=workers, shutdown_timeout="5m") as node,
        subscribed(node) as websocket,
        node.http.stream("POST", "/graphql", json={"query": COUNTING}, headers=streaming) as events,
        socket.create_connection(("127.0.0.1", node.port), timeout=30) as unfinished,
    ):
        unfinished.sendall(head.encode())
        assert b" 100 " in unfinished.recv(100)
        node.process.terminate()

        with pytest.raises(ConnectionClosed, match="1012"):
            websocket.recv(30)
        with suppress(httpx.RemoteProtocolError):
            events.read()
        eventually(lambda: refuses_connections(node))
        unfinished.sendall(body)
        assert b'{"user":"ann"}' in unfinished.makefile("rb").read()
        assert node.process.wait(30) == 0
        assert {line["level"] for line in node.logs} == {"info"}


def test_during_the_shutdown_delay_a_node_serves_and_is_not_ready(database_url):
    with Node(database_url, shutdown_delay="5m") as node:
        node.process.terminate()
        eventually(lambda: node.http.get("/readyz").json() == {"status": "shutting down"})
        assert node.ask(VIEWER, token()) == {"viewer": {"user": "ann"}}
        node.kill()


def test_spans_continue_the_callers_trace_and_hold_no_variables(database_url):
    received, trace_id = [], "0af7651916cd43dd8448eb211c80319c"

    def collect(path, body):
        received.append(body)
        return 200, b""

    with (
        http_server(collect) as collector,
        Node(database_url, tracing=True, env={"OTEL_EXPORTER_OTLP_ENDPOINT": collector}) as node,
    ):
        headers = bearer(token()) | {"traceparent": f"00-{trace_id}-b7ad6b7169203331-01"}
        node.http.get("/graphql", params={"query": VIEWER, "variables": '{"MARKER": 1}'}, headers=headers)
    exported = b"".join(received)
    assert b"GET /graphql" in exported
    assert bytes.fromhex(trace_id) in exported
    assert b"MARKER" not in exported
