"""Small definitions for the cases that write."""


def plain_task(role, **more):
    decisions = [{"name": "approve", "next": "approved"}]
    return {"id": "check", "type": "task", "assign": {"roles": [role]}, "decisions": decisions, **more}
