import json
import logging
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError
from starlette.responses import Response
from support.manual import blocks
from support.sites import listening
from support.waiting import until
from taskinbox.engine import Identity, Subject
from taskinbox.engine.webhooks import Ledger, Webhooks

OTHER_SECRET = "whsec_" + "b3RoZXIh" * 5


async def approve(engine, amount=40):
    ann = engine.acting_as(Identity("ann", permissions=["workflows:start"]))
    bob = engine.acting_as(Identity("bob", roles=["finance"]))
    payload, subject = {"amount": amount, "purpose": "Taxi"}, Subject("expense", "e-17")
    workflow = await ann.start("expense", payload, subject=subject, idempotency_key="1", wait=True)
    [task] = await bob.inbox()
    await bob.snooze(task.id, datetime.now(UTC) + timedelta(days=1))
    await bob.complete(task.id, "approve", {"costCentre": "sales"}, idempotency_key="1", wait=True)
    return workflow.id


async def test_the_public_events_arrive_signed_and_in_order(engine, receiver, reaches):
    async with Webhooks(engine, [receiver.webhook(authorization="Bearer abc")]):
        workflow_id = await approve(engine, Decimal("40.25"))
        await engine.acting_as(Identity("bob")).set_absence(
            "cy", ends_at=datetime.now(UTC) + timedelta(days=1)
        )
        await reaches()
    events = await engine.acting_as(Identity("audit", permissions=["events:read"])).events()
    assert [each["headers"]["webhook-id"] for each in receiver.tried] == [event.id for event in events]
    assert "TASK_SNOOZED" not in receiver.types()
    last, shown = receiver.taken[-1], json.loads(blocks("docs/webhooks.md", "json")[0])
    assert (last["type"], last["headers"]["authorization"]) == (shown["type"], "Bearer abc")
    assert datetime.fromisoformat(last["timestamp"]) == events.nodes[-1].at
    ids = {"id": events.nodes[-1].id, "workflowId": workflow_id, "number": events.nodes[-1].number}
    assert last["data"] == shown["data"] | ids
    assert not any(b"sales" in each["body"] for each in receiver.taken)


async def test_filters_combine(engine, receiver, whole_job, reaches):
    endpoints = [
        receiver.webhook("types", types=["WORKFLOW_STARTED", "WORKFLOW_COMPLETED"]),
        receiver.webhook("tenants", tenants=["acme"]),
        receiver.webhook("all", types=["TASK_CREATED"], definitions=["adhoc"], tenants=["default"]),
    ]
    async with Webhooks(engine, endpoints):
        ours, theirs = await whole_job(), await whole_job("acme")
        await approve(engine)
        for each in endpoints:
            await reaches(each.name)
    assert sorted(receiver.types(path="/types")) == ["WORKFLOW_COMPLETED"] * 3 + ["WORKFLOW_STARTED"] * 3
    assert receiver.types(path="/tenants") == receiver.types(theirs, "/tenants") != []
    assert receiver.types(path="/all") == receiver.types(ours, "/all") == ["TASK_CREATED"]


async def test_either_secret_verifies_while_one_replaces_the_other(engine, receiver, whole_job, reaches):
    async with Webhooks(engine, [receiver.webhook(secret=f"{OTHER_SECRET}, {receiver.secret}")]):
        await whole_job()
        await reaches()
    message = receiver.taken[0]
    assert Verifier(OTHER_SECRET).verify(message["body"], message["headers"])["type"] == "WORKFLOW_STARTED"
    with pytest.raises(WebhookVerificationError):
        Verifier(OTHER_SECRET).verify(message["body"] + b" ", message["headers"])


def self_signed_for_loopback(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=receiver")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(private + certificate.public_bytes(Encoding.PEM))
    return str(path)


async def test_an_https_endpoint_gets_nothing_until_its_certificate_is_trusted(
    engine, receiver, whole_job, reaches, tmp_path, monkeypatch
):
    certificate, ledger = self_signed_for_loopback(tmp_path / "receiver.pem"), Ledger(engine)
    async with listening(receiver, ssl_certfile=certificate, lifespan="off") as port:
        webhook = receiver.webhook(url=f"https://127.0.0.1:{port}/billing", retries=[])
        async with Webhooks(engine, [webhook]):
            await whole_job()
            await reaches(given_up=1)
        [failure] = await ledger.failures("billing")
        assert (failure.reason, receiver.tried) == ("ConnectError (SSLCertVerificationError)", [])

        monkeypatch.setenv("SSL_CERT_FILE", certificate)
        async with Webhooks(engine, [webhook]):
            await ledger.replay("billing")
            await reaches()
    assert list(receiver.numbers().values()) == [[1, 2, 3, 4, 5]]


async def test_logs_name_the_event_and_hold_no_secret_or_payload(engine, receiver, reaches, caplog):
    async def refuse(message):
        return Response(message["body"], 500)

    caplog.set_level(logging.ERROR, "uvicorn.access")  # The receiver's own.
    caplog.set_level(logging.DEBUG)
    receiver.answer = refuse
    options = {"url": f"{receiver.url}/hunter2", "authorization": "Bearer hunter2", "retries": []}
    webhook = receiver.webhook(types=["WORKFLOW_COMPLETED"], **options)
    async with Webhooks(engine, [webhook]):
        await approve(engine, 4321.75)
        await reaches(given_up=1)
    assert f"did not take {receiver.tried[0]['data']['id']} on try 1: HTTP 500" in caplog.text
    for private in ("hunter2", receiver.secret[6:], "4321.75"):
        assert private not in caplog.text + repr(webhook)


async def test_no_endpoint_costs_nothing(engine, whole_job):
    async with Webhooks(engine, []):
        await whole_job()
        assert (engine.node.feed.bells, await Ledger(engine).status()) == (set(), [])


async def test_the_manuals_receiver_and_embedding(database_url, examples, receiver, monkeypatch):
    monkeypatch.setenv("WEBHOOK_SECRET", receiver.secret)
    receiving, embedding = blocks("docs/webhooks.md", "python")
    names = {"DATABASE_URL": database_url, "DEFINITIONS": examples}
    exec(receiving, names)
    async with listening(names["app"]) as port:
        monkeypatch.setenv("WEBHOOK_URL", f"http://127.0.0.1:{port}/hooks/taskinbox")

        async def run_application(engine):
            await approve(engine)
            await until(lambda: names["outcomes"])

        names["run_application"] = run_application
        exec(embedding, names)
        await names["main"]()
    assert list(names["outcomes"].values()) == [("approved", {"amount": 40, "approvedBy": "bob"})]
