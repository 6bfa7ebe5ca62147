"""Bob, who works on the finance role's tasks through the API."""

import uuid


class Colleague:
    def __init__(self, node, token):
        self._node, self._token, self._ids = node, token, {}

    def _run(self, mutation, **input):
        kind = mutation[0].upper() + mutation[1:]
        selection = "{ taskId userErrors { message } }"
        query = f"mutation($input: {kind}Input!) {{ {mutation}(input: $input) {selection} }}"
        payload = self._node.ask(query, self._token, input=input)[mutation]
        assert payload["userErrors"] == []
        return payload["taskId"]

    def create(self, title, priority=50, role="finance"):
        self._ids[title] = self._run(
            "taskCreate",
            title=title,
            priority=priority,
            assign={"roles": [role]},
            decisions=[{"name": "done"}],
            idempotencyKey=uuid.uuid4().hex,
        )

    def act(self, mutation, title, **input):
        self._run(mutation, id=self._ids[title], **input)
