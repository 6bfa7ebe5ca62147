"""People who take cases from start to end, racing each other and repeating themselves."""

import asyncio
from random import Random

from chaos.wire import Unanswered

REPEATED_SHARE = 0.1
# One case in so many has the subject type that the live list follows.
WATCHED_EVERY = 10
SELECTIONS = {"workflowStart": "workflow { id }", "taskComment": "comment { id }"}
TASKS = "query($id: ID!) { workflow(id: $id) { tasks(first: 5) { nodes { id step } } } }"
INBOX = "query($filter: TaskFilter) { inbox(filter: $filter, first: 5) { nodes { step } } }"


class Case:
    def __init__(self, number, seed, wire, journal):
        self._key, self._wire, self._journal = str(number), wire, journal
        self._random = Random(f"{seed} {number}")
        self._type = "plain" if number % WATCHED_EVERY else "watched"

    async def run(self):
        try:
            await self._work()
        except Unanswered as fault:
            self._journal.note("unanswered", case=self._key, reason=str(fault))

    async def _work(self):
        subject = {"type": self._type, "key": self._key}
        started = await self._keyed("starter", "workflowStart", None, key="case", subject=subject)
        if started["userErrors"]:
            return
        workflow = started["workflow"]["id"]
        found = await self._wire.ask("auditor", TASKS, id=workflow)
        tasks = {task["step"]: task["id"] for task in found["tasks"]["nodes"]} if found else {}
        if len(tasks) != 2:
            raise Unanswered(f"a workflow whose start was acknowledged reads as {found}")
        work = [self._review(tasks["review"]), self._signal(workflow)]
        if self._random.random() < 0.5:
            work.append(self._complete("ann", "deadline", tasks["deadline"]))
        await asyncio.gather(*work)

    async def _signal(self, workflow):
        await self._keyed("starter", "workflowSignal", None, id=workflow, name="release", wait=False)

    async def _review(self, task):
        await self._keyed("dispatcher", "taskReassign", "review", id=task, to={"roles": ["workers"]})
        await self._keyed("ann", "taskComment", "review", id=task, body="Seen")
        rivals = ["ann", "bob"]
        if self._random.random() < 0.5:
            claims = await asyncio.gather(
                *(self._send(who, "taskClaim", "review", id=task) for who in rivals)
            )
            rivals = [who for who, claim in zip(rivals, claims, strict=True) if not claim["userErrors"]]
        await asyncio.gather(*(self._complete(who, "review", task) for who in rivals))
        if self._random.random() < 0.3:
            only = {"subjectType": self._type, "subjectKey": self._key}
            listed = await self._wire.ask(rivals[0] if rivals else "ann", INBOX, filter=only)
            self._journal.note("inbox", case=self._key, steps=[task["step"] for task in listed["nodes"]])

    async def _complete(self, user, step, task):
        await self._keyed(user, "taskComplete", step, id=task, wait=self._random.random() < 0.3)

    async def _keyed(self, user, mutation, step, **input):
        """Sometimes twice at once, as from a client that lost patience."""
        copies = 2 if self._random.random() < REPEATED_SHARE else 1
        return await self._send(user, mutation, step, copies, idempotencyKey=self._key, **input)

    async def _send(self, user, mutation, step, copies=1, **input):
        query = (
            f"mutation($input: {mutation[0].upper()}{mutation[1:]}Input!)"
            f" {{ {mutation}(input: $input) {{ {SELECTIONS.get(mutation, '')} userErrors {{ code }} }} }}"
        )
        answers = await asyncio.gather(*(self._wire.ask(user, query, input=input) for _ in range(copies)))
        self._journal.note("command", case=self._key, user=user, name=mutation, step=step, answers=answers)
        return answers[0]
