async def test_an_expense_goes_from_start_to_approved_while_a_subscription_watches(api):
    ann, bob = api.user("ann", permissions=["workflows:start"]), api.user("bob", roles=["finance"])
    payload = {"amount": 40, "purpose": "Taxi"}
    await ann.run("workflowStart", key="expense", payload=payload, idempotencyKey="1")
    [task] = (await bob.ask("{ inbox { nodes { id title } } }"))["inbox"]["nodes"]
    assert task["title"] == "Review expense: Taxi"

    watching = "subscription($id: ID!) { taskChanged(id: $id) { status } }"
    async with bob.subscribe(watching, id=task["id"]) as changes:
        assert await changes.next() == {"status": "OPEN"}
        done = await bob.run(
            "taskComplete",
            "task { workflow { outcome } }",
            id=task["id"],
            decision="approve",
            payload={"costCentre": "sales"},
            idempotencyKey="1",
        )
        assert done == {"task": {"workflow": {"outcome": "approved"}}}
        while (status := (await changes.next())["status"]) == "COMPLETING":
            pass
        assert status == "COMPLETED"
    assert await bob.ask("{ inbox { totalCount } }") == {"inbox": {"totalCount": 0}}
