"""A host application's own policy and sign-in."""

from dataclasses import replace
from datetime import timedelta

import pytest
from fastapi import FastAPI
from starlette.applications import Starlette
from support.clients import Client, api_at
from support.flows import BROKEN, document, key, signal, task
from support.sites import listening
from taskinbox.engine import Assignment, Forbidden, Identity, Policy, Subject
from taskinbox.server import graphql_app

STAFF = Assignment(roles=["staff"])


class Directory(Policy):
    def __init__(self):
        self.vetoes, self.asked = False, []

    def rights(self, identity):
        return replace(identity, roles=["staff"] if identity.user == "eve" else [])

    async def check(self, identity, command):
        if self.vetoes:
            self.asked.append(command)
            raise Forbidden("The books are closed.")


async def test_a_policy_replaces_the_rights_of_an_identity(open_office):
    async with open_office(policy=Directory()) as office:
        await office.run(task("a"))
        assert (await office.ann.count(inbox=True), await office.user("eve").count(inbox=True)) == (0, 1)


async def test_a_policy_vetoes_any_command_which_then_writes_nothing(open_office):
    policy = Directory()
    async with open_office(policy=policy) as office:
        failed = await office.run(task("a", title=BROKEN))
        await office.define(task("a", "s"), signal("s", "go"), version=3)
        case = await office.run(task("a", "s"), signal("s", "go"), version=2, subject=Subject("order", "1"))
        admin, eve, id = office.admin, office.user("eve"), (await case.task("a")).id
        await eve.claim(id)
        before, once, policy.vetoes = await admin.live_cursor(), key(), True
        commands = {
            "start": admin.start("flow", **key()),
            "create_task": admin.create_task("Lunch", STAFF, ["ok"], **key()),
            "claim": eve.claim(id, lease=timedelta(hours=1)),
            "unclaim": eve.unclaim(id),
            "reassign": eve.reassign(id, STAFF, **key()),
            "signal": admin.signal(case.id, "go", **key()),
            "update_subject": admin.update_subject(case.id, "2"),
            "migrate": admin.migrate(case.id, 2),
            "retry": admin.retry(failed.id),
            "cancel": admin.cancel(case.id),
            "publish": admin.publish(document(task("a"), name="other")),
            "complete": eve.complete(id, **once),
        }
        for command in commands.values():
            with pytest.raises(Forbidden, match="books are closed"):
                await command
        assert [each.name for each in policy.asked] == list(commands)
        last = policy.asked[-1]
        assert (last.task.id, last.workflow.id, last.arguments["decision"]) == (id, case.id, "ok")
        assert len(await admin.events(after=before)) == 0

        for policy.vetoes in (False, True):
            assert (await eve.complete(id, wait=True, **once)).completion.status == "APPLIED"


async def by_session(connection, authorization):
    user = {"Bearer one": "eve", "two": "ann"}.get(connection.cookies.get("session") or authorization)
    return user and Identity(user)


@pytest.mark.parametrize("framework", [Starlette, FastAPI])
async def test_the_api_is_mounted_with_the_hosts_sign_in_and_policy(open_office, framework):
    policy, host = Directory(), framework()
    async with open_office(policy=policy) as office:
        host.mount("/approvals", graphql_app(office.engine, authenticate=by_session))
        id = (await (await office.run(task("a"))).task("a")).id
        async with listening(host) as port, api_at(f"http://127.0.0.1:{port}/approvals/graphql") as api:
            asking = {"url": api.url, "json": {"query": "{ inbox { totalCount } }"}}
            assert (await api.http.post(**asking)).status_code == 401
            by_cookie = await api.http.post(**asking, headers={"cookie": "session=two"})
            assert by_cookie.json() == {"data": {"inbox": {"totalCount": 0}}}

            eve, watching = (
                Client(api.http, api.url, "one"),
                "subscription($id: ID!) { taskChanged(id: $id) { claimedBy } }",
            )
            async with eve.subscribe(watching, id=id) as changes:
                assert await changes.next() == {"claimedBy": None}
                await eve.run("taskClaim", id=id)
                assert await changes.next() == {"claimedBy": "eve"}
            policy.vetoes = True
            vetoed = await eve.refused("taskComplete", id=id, idempotencyKey="1")
            assert (vetoed["code"], vetoed["message"]) == ("FORBIDDEN", "The books are closed.")
