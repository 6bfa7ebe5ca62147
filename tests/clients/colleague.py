"""Bob, who works on the finance role's tasks through the API."""

from support.operations import key


class Colleague:
    def __init__(self, node, token):
        self._node, self._token, self._ids = node, token, {}

    def _run(self, mutation, **input):
        return self._node.run(mutation, self._token, "taskId", **input)["taskId"]

    def create(self, title, priority=50, role="finance"):
        self._ids[title] = self._run(
            "taskCreate",
            title=title,
            priority=priority,
            assign={"roles": [role]},
            decisions=[{"name": "done"}],
            idempotencyKey=key(),
        )

    def act(self, mutation, title, **input):
        self._run(mutation, id=self._ids[title], **input)
