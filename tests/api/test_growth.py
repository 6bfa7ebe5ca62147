"""Within the limits, ten times the input costs a node about ten times the CPU time, and not a hundred."""

import asyncio
import gc
import time

import pytest
from api.office import NO_TASK, on_the_module_loop
from support.flows import document, task
from support.operations import key

pytestmark = on_the_module_loop

ROW = {"type": "object", "properties": {"sku": {"type": "string", "pattern": "^n[0-9]+$"}}}
ROWS = {"type": "object", "properties": {"rows": {"items": ROW, "uniqueItems": True}}}
CHECKED = [{"name": "ok", "payloadSchema": ROWS}]


def names(count):
    return [f"n{number}" for number in range(count)]


async def payload_rows(office, size):
    id, payload = await office.task(decisions=CHECKED), {"rows": [{"sku": each} for each in names(size)]}
    return office.ann.run("taskComplete", id=id, payload=payload, idempotencyKey="1")


async def wrong_rows(office, size):
    id, payload = await office.task(decisions=CHECKED), {"rows": [{"sku": n} for n in range(size)]}
    return office.ann.refused("taskComplete", id=id, payload=payload, idempotencyKey="1")


async def words_of_data(office, size):
    return office.task(data={"text": " ".join(names(size))})


async def schema_members(office, size):
    schema = {"type": "object", "title": key(), "properties": dict.fromkeys(names(size), ROW)}
    return office.task(decisions=[{"name": "ok", "payloadSchema": schema}])


async def definition_steps(office, size):
    return office.publish(document(*(task(f"s{n}", f"s{n + 1}") for n in range(size)), name=key()))


async def principals(office, size):
    return office.task(assign={"users": names(size)})


async def roles(office, size):
    return office.user(key(), roles=names(size)).ask("{ inbox { totalCount nodes { id } } }")


async def filter_values(office, size):
    query = "query($steps: [String!]) { tasks(filter: {steps: $steps}) { totalCount } }"
    return office.meg.ask(query, steps=names(size))


async def aliases(office, size):
    fields = " ".join(f"{name}: user" for name in names(size))
    return office.ann.ask(f"query q{key()} {{ viewer {{ {fields} }} }}")


async def bulk_items(office, size):
    return office.ann.run("taskBulkClaim", "results { taskId }", items=[{"id": NO_TASK}] * size)


async def page_rows(office, size):
    missing = size - (await office.ann.ask("{ inbox { totalCount } }"))["inbox"]["totalCount"]
    await asyncio.gather(*(office.task() for _ in range(missing)))
    return office.ann.ask(
        f"{{ inbox(first: {size}) {{ nodes {{ title decisions {{ form {{ schema }} }} }} }} }}"
    )


@pytest.mark.parametrize(
    ("prepare", "usual"),
    [
        (payload_rows, 1000),
        (wrong_rows, 100),
        (words_of_data, 3000),
        (schema_members, 90),
        (definition_steps, 50),
        (principals, 10),
        (roles, 100),
        (filter_values, 100),
        (aliases, 150),
        (bulk_items, 20),
        (page_rows, 20),
    ],
)
async def test_cost_grows_in_step_with_size(office, prepare, usual):
    async def seconds(size):
        request = await prepare(office, size)
        # A full collection costs as much as all that earlier tests left in the process.
        gc.disable()
        try:
            began = time.process_time()
            await request
            return time.process_time() - began
        finally:
            gc.enable()

    small, large = [min([await seconds(size) for _ in range(3)]) for size in (usual, 10 * usual)]
    assert large < 25 * small
