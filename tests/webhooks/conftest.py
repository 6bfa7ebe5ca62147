import base64
import secrets
from collections import defaultdict
from datetime import timedelta
from uuid import uuid4

import pytest
from standardwebhooks import Webhook as Verifier
from starlette.requests import Request
from starlette.responses import Response
from support.sites import listening
from support.waiting import until
from taskinbox.engine import Assignment, Identity
from taskinbox.engine.webhooks import Ledger, Webhook


class Receiver:
    """A back end that checks each signature. `answer(message)` gives its status or response."""

    def __init__(self):
        self.secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        self.tried, self.taken = [], []
        self.url = None

    async def answer(self, message):
        return 204

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        body = await request.body()
        message = Verifier(self.secret).verify(body, dict(request.headers))
        message |= {"path": request.url.path, "headers": dict(request.headers), "body": body}
        self.tried.append(message)
        answer = await self.answer(message)
        response = Response(status_code=answer) if isinstance(answer, int) else answer
        if response.status_code < 300:
            self.taken.append(message)
        await response(scope, receive, send)

    def webhook(self, name="billing", **options):
        quick = {"url": f"{self.url}/{name}", "secret": self.secret, "retries": [timedelta(0)] * 50}
        return Webhook(name, **quick | options)

    def types(self, workflow_id=None, path="/billing"):
        return [
            each["type"]
            for each in self.taken
            if each["path"] == path and workflow_id in (None, each["data"]["workflowId"])
        ]

    def numbers(self):
        found = defaultdict(list)
        for each in self.taken:
            found[each["data"]["workflowId"]].append(each["data"]["number"])
        return found


@pytest.fixture
async def receiver():
    made = Receiver()
    async with listening(made) as port:
        made.url = f"http://127.0.0.1:{port}"
        yield made


@pytest.fixture
def whole_job(engine):
    """Runs a task from start to end, which gives five events. Gives its workflow's id."""

    async def run(tenant="default"):
        ann = engine.acting_as(Identity("ann", tenant, permissions=["workflows:start"]))
        task = await ann.create_task("Sign", Assignment(users=["ann"]), ["ok"], idempotency_key=uuid4().hex)
        await ann.complete(task.id, "ok", idempotency_key="1", wait=True)
        return task.workflow_id

    return run


@pytest.fixture
def reaches(engine):
    """Waits until an endpoint's status has these counts, and 0 for the others."""

    async def wait(name="billing", waiting=0, retrying=0, given_up=0):
        async def there():
            return (name, waiting, retrying, given_up, 0) in await Ledger(engine).status()

        await engine.node.feed.head_now()
        await until(there, f"the status of {name}")

    return wait
