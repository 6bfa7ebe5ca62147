"""An application's own policy, as the API's callers meet it."""

import pytest
from api.documents import ROOTS, request
from api.office import EVERY_PERMISSION, on_the_module_loop
from api.scene import LATER, calls, refusals_in, scene
from taskinbox.engine import Forbidden, Identity, Policy

pytestmark = on_the_module_loop


class OnLeave(Policy):
    def rights(self, identity):
        if "on leave" not in identity.roles:
            return identity
        return Identity(identity.user, identity.tenant, ["on leave", "clerks"], permissions=EVERY_PERMISSION)

    async def check(self, identity, command):
        if "on leave" in identity.roles:
            raise Forbidden("Not while on leave.")


@pytest.fixture(scope="module")
def engine_options():
    return {"policy": OnLeave()}


async def test_it_gives_rights_and_can_veto_every_command(office):
    ids, away = await scene(office), office.user("ann", roles=["on leave"])
    assert await office.read(ids["task"], "title", away) == {"title": "Review"}

    async def unvetoed(operations):
        async with office.unchanged():
            answers = {each: await away.send(request(each, *calls(**ids)[each])) for each in operations}
        return {
            each
            for each, answer in answers.items()
            if refusals_in(answer) != [("FORBIDDEN", "Not while on leave.")]
        }

    nothing_to_do = await unvetoed(each for each in ROOTS if each.startswith("mutation"))
    await office.meg.run("taskClaim", id=ids["task"])
    await office.ann.run("taskSaveDraft", id=ids["task"], payload={})
    await office.ann.run("taskSnooze", id=ids["task"], until=LATER)
    # The workflow has not failed, which is refused before the policy is asked.
    assert await unvetoed(nothing_to_do) == {"mutation workflowRetry"}
