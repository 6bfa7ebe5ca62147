"""Reading runs."""

from collections.abc import Sequence

from ..storage import rows, runs
from ..storage.links import Link
from ..storage.rows import Key
from ..storage.statements import Row
from .records import TASK, WORKFLOW, Task, Workflow
from .run import Run

_TASK_STARTS = 1 + len(WORKFLOW.names)


def workflow_from(row: Row) -> Workflow:
    return Workflow(*row[1:_TASK_STARTS])


def run_from(row: Row) -> Run:
    task = row[_TASK_STARTS:]
    return Run(row[0], workflow_from(row), [Task(*task)] if task else ())


async def runs_of_tasks(link: Link, keys: Sequence[Key]) -> list[Run | None]:
    """Each with that one task."""
    return [None if row is None else run_from(row) for row in await runs.load(link, WORKFLOW, TASK, keys)]


async def runs_of_workflows(link: Link, keys: Sequence[Key]) -> list[Run | None]:
    """Each with no task."""
    return [None if row is None else run_from(row) for row in await runs.load(link, WORKFLOW, None, keys)]


async def tasks_by_key(link: Link, keys: Sequence[Key]) -> list[Task | None]:
    return [None if row is None else Task(*row) for row in await rows.one_each(link, TASK, keys)]


async def include_waiting_tasks(link: Link, loaded: Sequence[Run]) -> None:
    """These may be newer than their workflow's row. The revision then refuses the write."""
    wanted = [(run, task_id) for run in loaded for task_id in run.progress.tasks]
    found = await tasks_by_key(link, [(run.workflow.tenant, task_id) for run, task_id in wanted])
    for (run, _), task in zip(wanted, found, strict=True):
        run.include([task] if task else ())
