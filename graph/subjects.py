"""The subject, which tasks, workflows and events all name."""

import strawberry

from .declaring import about


@strawberry.type(description="The thing in your own system that a workflow is about.")
class Subject:
    type: str = about("Its kind, such as invoice.")
    key: str = about("Its id.")
    version: str | None = about("The version under review.")
