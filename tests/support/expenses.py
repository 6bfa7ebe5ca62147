"""The expense example over GraphQL, for tests that are about what lies beneath it."""

from support.operations import error_code
from support.waiting import until

START = """mutation($key: String!) {
  workflowStart(input: {key: "expense", payload: {amount: 5, purpose: "Tea"}, idempotencyKey: $key}) {
    workflow { id }
  }
}"""
COUNT = "{ inbox { totalCount } }"
EVENTS = "subscription($after: String) { events(after: $after) { type workflowId cursor } }"


def people(api):
    """Someone who starts expenses, and someone who reviews them and may read the feed."""
    return (
        api.user("ann", permissions=["workflows:start"]),
        api.user("bob", roles=["finance"], permissions=["events:read"]),
    )


async def start(client, key):
    return (await client.ask(START, key=key))["workflowStart"]["workflow"]["id"]


async def live_cursor(client):
    return (await client.ask("{ liveCursor }"))["liveCursor"]


async def next_start(events):
    """The id of the next workflow that starts, on a subscription to EVENTS."""
    while (event := await events.next())["type"] != "WORKFLOW_STARTED":
        pass
    return event["workflowId"]


async def retried(client, query, **variables):
    """The data, once the answer is no longer UNAVAILABLE. No other error may come meanwhile."""

    async def answered():
        answer = await client.post(query, **variables)
        assert error_code(answer) in (None, "UNAVAILABLE"), answer
        return None if error_code(answer) else answer["data"]

    return await until(answered)
