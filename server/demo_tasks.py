"""The demo's people and their work. Every command has a fixed key, so seeding again changes nothing."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal

from ..engine import (
    Assignment,
    DataCondition,
    DecisionSpec,
    Engine,
    Identity,
    IntRange,
    Permission,
    Subject,
    Task,
    TaskFilter,
    Workflow,
)
from .demo_forms import INVOICE, REASON, SUPPLIER

_STARTS = [Permission.START]
_MANAGES = [permission for permission in Permission if permission != Permission.ALL_TENANTS]
PEOPLE = [
    (Identity("ann", roles=["finance"], queues=["payables"], permissions=_STARTS), "reviews expenses"),
    (Identity("bob", roles=["finance"], queues=["payables"], permissions=_STARTS), "shares ann's work"),
    (Identity("carla", roles=["sales"], permissions=_STARTS), "files expenses and contracts"),
    (Identity("dev", roles=["legal"], queues=["security"], permissions=_STARTS), "reviews contracts"),
    (
        Identity("erin", roles=["controllers", "directors"], permissions=_MANAGES),
        "signs contracts, and manages all tasks",
    ),
]

EXPENSES = [
    ("carla", "Flights to the Lisbon sales summit", "1284.60", "sales"),
    ("dev", "Hardware security keys for the team", "1140.00", "research"),
    ("carla", "Client dinner with Northwind", "312.40", "sales"),
    ("dev", "Annual bar association fee", "486.00", None),
    ("carla", "Trade fair stand in Hanover", "8400.00", "sales"),
    ("bob", "Taxi from the airport", "54.20", None),
    ("erin", "Train tickets for the board meeting", "218.90", None),
    ("dev", "Penetration test of the billing portal", "12500.00", "research"),
    ("carla", "Hotel in Rotterdam, three nights", "597.00", "sales"),
    ("ann", "Course on the new lease accounting rules", "890.00", "research"),
    ("carla", "Printed brochures", "164.75", "sales"),
    ("ann", "Second monitor", "279.00", None),
    ("carla", "Team lunch after the launch", "740.00", "sales"),
]
INVOICES = [("Brightline Hosting", "2380.00", 12), ("Okafor & Daughters", "915.35", 20)]
COUNTERPARTIES = ["Northwind Traders", "Halden Logistics", "Mirabel Analytics"]


async def seed(engine: Engine) -> None:
    story = _Story(engine)
    # The first workflow's time is the same on a second run, as the due dates that hang on it must be.
    began = await story.expenses()
    await story.invoices(began)
    await story.contracts()
    await story.single_tasks(began)
    await story.views()
    await engine.await_idle()


class _Story:
    def __init__(self, engine: Engine) -> None:
        self._as = {identity.user: engine.acting_as(identity) for identity, _ in PEOPLE}

    async def expenses(self) -> datetime:
        filed = [
            await self._start(
                who, "expense", {"amount": Decimal(amount), "purpose": purpose, "costCentre": centre}
            )
            for who, purpose, amount, centre in EXPENSES
        ]
        flights, keys, dinner, *_, hotel, _, brochures, monitor, lunch = filed
        review = await self._task(flights, "review")
        await self._comment("bob", review, "The fare is above our limit. Was there no earlier booking?")
        await self._comment("erin", review, "The date was only confirmed last week. Fine by me.")
        await self._claim("ann", review)
        await self._claim("bob", await self._task(dinner, "review"))
        await self._comment("bob", await self._task(keys, "review"), "The receipt covers 12 keys.")
        await self._decide("ann", hotel, "review", "return", {"note": "Please leave out the minibar."})
        await self._decide("ann", brochures, "review", "approve", {"costCentre": "sales"})
        await self._decide("bob", monitor, "review", "approve", {"costCentre": "research"})
        await self._decide("bob", lunch, "review", "reject")
        return flights.created_at

    async def invoices(self, began: datetime) -> None:
        await self._as["erin"].publish(INVOICE)
        for number, (supplier, total, days) in enumerate(INVOICES, 2041):
            scan = {"uri": f"https://files.example.com/{number}.pdf", "name": f"Invoice {number}.pdf"}
            pay_by = (began + timedelta(days=days)).date().isoformat()
            invoice = {"supplier": supplier, "total": Decimal(total), "payBy": pay_by, "scan": scan}
            await self._start("erin", "invoice", invoice)

    async def contracts(self) -> None:
        _, halden, mirabel = [
            await self._start("carla", "contract", {"counterparty": name}, Subject("contract", f"C-{n}", "3"))
            for n, name in enumerate(COUNTERPARTIES, 117)
        ]
        clauses = [
            {"number": "7.2", "concern": "Liability is not capped"},
            {"number": "12", "concern": "Renews by itself for two years"},
        ]
        await self._decide("dev", halden, "legal", "accept", {"risk": "medium", "clauses": clauses})
        await self._decide("dev", halden, "security", "accept")
        await self._decide("dev", mirabel, "security", "accept")

    async def single_tasks(self, began: datetime) -> None:
        finance, decline = Assignment(roles=["finance"]), DecisionSpec("decline", "Decline", REASON)
        await self._as["erin"].create_task(
            "Onboard supplier: Halden Logistics",
            finance,
            [DecisionSpec("onboard", "Onboard", SUPPLIER), decline],
            description="They take over our Nordic freight next month. Enter their terms and contacts.",
            priority=65,
            due_at=began + timedelta(days=1),
            subject=Subject("supplier", "S-5520"),
            data={"country": "Norway", "expectedOrders": 140, "requestedBy": "carla"},
            idempotency_key="supplier",
        )
        refund = await self._as["carla"].create_task(
            "Refund a double charge to Northwind",
            finance,
            [DecisionSpec("refunded", "Mark as refunded"), decline],
            description="Their card was charged twice for the same order.",
            priority=90,
            due_at=began - timedelta(hours=3),
            data={"order": "SO-88213", "charges": ["ch_7Hq2", "ch_7Hq9"]},
            idempotency_key="refund",
        )
        await self._comment("carla", refund, "They have asked twice now, so today would be good.")
        for who, title, priority, days in [
            ("ann", "Confirm the quarter's accruals", 40, 6),
            ("ann", "Review who has access to the bank portal", 20, 13),
            ("carla", "Confirm next quarter's forecast", 50, 4),
        ]:
            await self._as["erin"].create_task(
                title,
                Assignment(users=[who]),
                [DecisionSpec("done", "Mark as done")],
                priority=priority,
                due_at=began + timedelta(days=days),
                idempotency_key=title,
            )

    async def views(self) -> None:
        large = TaskFilter(definition_keys=["expense"], data=[DataCondition(key="amount", gte=1000)])
        for who, name, filter, role in [
            ("ann", "Large expenses", large, "finance"),
            ("ann", "High priority", TaskFilter(priority=IntRange(gte=60)), None),
            ("erin", "Unclaimed work", TaskFilter(status=["OPEN"], claimed=False), None),
        ]:
            if all(view.name != name for view in await self._as[who].saved_views()):
                await self._as[who].save_view(name, filter, shared_with_role=role)

    async def _start(
        self, who: str, key: str, payload: Mapping[str, object], subject: Subject | None = None
    ) -> Workflow:
        given = {name: value for name, value in payload.items() if value is not None}
        once = str(list(given.values())[:2])
        return await self._as[who].start(key, given, subject=subject, idempotency_key=once, wait=True)

    async def _task(self, workflow: Workflow, step: str) -> Task:
        [task] = await self._as["erin"].tasks(
            TaskFilter(workflow_ids=[workflow.id], steps=[step]), "OLDEST", first=1
        )
        return task

    async def _decide(
        self, who: str, workflow: Workflow, step: str, decision: str, payload: object = None
    ) -> None:
        task = await self._task(workflow, step)
        await self._as[who].complete(task.id, decision, payload, idempotency_key="demo", wait=True)

    async def _claim(self, who: str, task: Task) -> None:
        if task.status == "OPEN" and task.claimed_by is None:
            await self._as[who].claim(task.id)

    async def _comment(self, who: str, task: Task, body: str) -> None:
        await self._as[who].comment(task.id, body, idempotency_key="demo")
