import shutil
import sys
from pathlib import Path

import pytest
from support.clients import api_at
from support.flows import Case, key
from support.nodes import TASKINBOX, Node, bearer, eventually, free_port, token
from support.waiting import until
from taskinbox.engine import TaskFilter

FORM = "{ inbox { nodes { id decisions { form { fields { label } } } } } }"


async def test_a_node_without_code_records_and_a_decision_outlives_kill_9(database_url, front, tmp_path):
    shutil.copy(Path(__file__).with_name("held_application.py"), tmp_path)
    (tmp_path / "hold").touch()
    coded = Node(
        database_url, command=[*TASKINBOX, "serve", "--app", "held_application:payout"], cwd=tmp_path
    )
    with coded, Node(database_url, command=[*TASKINBOX, "serve", "--no-executor"]) as bare:
        async with api_at(bare.graphql_url) as api:
            ann = api.user("ann", roles=["staff"], permissions=["workflows:start"])
            started = await ann.run(
                "workflowStart", "workflow { id status }", key="payout", idempotencyKey="1"
            )
            assert started["workflow"]["status"] == "RUNNING"
            [task] = (await ann.ask(FORM))["inbox"]["nodes"]
            assert task["decisions"] == [{"form": {"fields": [{"label": "Amount to pay"}]}}]
            completion = {"id": task["id"], "idempotencyKey": "1"}
            refusal = await ann.refused("taskComplete", payload={"amount": 0}, **completion)
            assert [each["path"] for each in refusal["violations"]] == ["/amount"]

            await ann.run("taskComplete", payload={"amount": 5}, wait=False, **completion)
            eventually((tmp_path / "entered").exists)
            coded.kill()
            case = Case(front, started["workflow"]["id"])
            assert await case.statuses() == [("pay", "COMPLETING")]

            (tmp_path / "hold").unlink()
            coded.start()
            replay = await ann.run(
                "taskComplete", "task { workflow { result } }", payload={"amount": 5}, **completion
            )
            assert replay == {"task": {"workflow": {"result": [5]}}}
            assert len(await case.events("TASK_COMPLETION_RECORDED", "TASK_COMPLETED")) == 2


async def test_a_node_whose_application_is_faulty_stops_and_says_why(database_url, tmp_path):
    source = Path(__file__).with_name("held_application.py").read_text()
    (tmp_path / "faulty.py").write_text(source.replace('next="paid"', 'next="payed"'))
    with pytest.raises(AssertionError, match=r'exited with 1(.|\n)*There is no step .?"payed'):
        Node(database_url, command=[*TASKINBOX, "serve", "--app", "faulty:payout"], cwd=tmp_path).__enter__()


async def test_the_order_service_acts_on_every_answer_even_one_given_while_it_was_down(
    database_url, office, sql
):
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "taskinbox.examples.orders:app", "--port", str(port)]
    shop, bea = Node(database_url, command=command, port=port), office.user("bea", roles=["buyers"])

    def put(id, item):
        return shop.http.put(f"/orders/{id}", params={"item": item}, headers=bearer(token("ann")))

    async def approval(item):
        [found] = await bea.inbox(TaskFilter(search=item))
        return found

    async def settled(id):
        return await sql.fetchval("SELECT status FROM orders WHERE id = $1 AND status <> 'pending'", id)

    try:
        shop.launch()
        shop.wait_until_ready("/openapi.json")
        assert shop.http.put("/orders/1", params={"item": "desk"}).status_code == 401
        orders = [("1", "desk"), ("1", "desk"), ("2", "lamp"), ("3", "sofa")]
        assert [put(*order).json() for order in orders] == ["pending"] * 4
        assert [put(*order).status_code for order in [("1", "yacht"), ("4", "x" * 300)]] == [422, 422]
        assert (await sql.fetchval("SELECT count(*) FROM orders"), await bea.count(inbox=True)) == (3, 3)
        assert await office.user("ann", roles=["buyers"]).count(inbox=True) == 0

        async with api_at(f"{shop.url}/approvals/graphql") as api:
            answer = {"id": (await approval("desk")).id, "decision": "approved", "idempotencyKey": "1"}
            await api.user("bea", roles=["buyers"]).run("taskComplete", **answer)
        assert await until(lambda: settled("1")) == put("1", "desk").json() == "approved"

        shop.kill()
        await bea.complete((await approval("lamp")).id, "refused", wait=True, **key())
        shop.launch()
        assert await until(lambda: settled("2")) == "refused"
        await office.admin.cancel((await approval("sofa")).workflow_id)
        assert await until(lambda: settled("3")) == "cancelled"
    finally:
        shop.close()
