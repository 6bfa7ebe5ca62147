"""A page costs the same number of statements whatever its size."""

import pytest
from api.documents import ROOM_FOR_EVERYTHING, everything
from api.office import on_the_module_loop
from taskinbox.graph.runtime import request_id
from taskinbox.storage.statements import Statement

pytestmark = on_the_module_loop


@pytest.fixture(scope="module")
def engine_options():
    return {"query_limits": ROOM_FOR_EVERYTHING}


@pytest.fixture
def statements(monkeypatch):
    """Those run for a request, as against the node's own background work."""
    run, bind = [], Statement.bind

    def counting(statement, values):
        if request_id.get():
            run.append(statement)
        return bind(statement, values)

    monkeypatch.setattr(Statement, "bind", counting)
    return run


async def test_with_every_field_selected(office, statements):
    await office.start()
    for _ in range(6):
        _, task = await office.start()
        await office.ann.run(
            "taskComplete", id=task, decision="return", payload={"note": "?"}, idempotencyKey="1"
        )
        await office.ann.run("taskComment", id=await office.task(), body="Seen")

    async def count(client, root, type_name, size):
        # The facets of a workflow's tasks are the exception: their cost keeps them out of long lists.
        selection = everything(type_name, leaving_out=["facets"])
        statements.clear()
        page = await client.ask(
            f"query($n: Int) {{ {root}(first: $n) {{ nodes {{ {selection} }} }} }}", n=size
        )
        return len(page[root]["nodes"]), len(statements)

    for client, root, type_name in [
        (office.ann, "inbox", "Task"),
        (office.meg, "tasks", "Task"),
        (office.meg, "workflows", "Workflow"),
        (office.meg, "events", "Event"),
    ]:
        # Rows of each kind are on the small page too, and plans are read once.
        _, (few, for_few), (many, for_many) = [await count(client, root, type_name, n) for n in (20, 6, 20)]
        assert few < many
        assert 1 < for_many <= for_few, root


async def test_the_facets_of_a_list_share_one_statement(office, statements):
    await office.task(title="Taxi")
    facets = " ".join(f"{by}: facets(by: {by}) {{ count }}" for by in ("STATUS", "STEP", "ROLE", "QUEUE"))
    for root in ("inbox", 'inbox(filter: {search: "taxi"})', "tasks"):
        statements.clear()
        [found] = (await office.ann.ask(f"{{ {root} {{ {facets} }} }}")).values()
        assert all(found.values())
        assert len(statements) == 1, root
