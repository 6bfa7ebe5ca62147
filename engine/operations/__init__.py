"""What one identity can ask and do, a module to a subject."""

from .absences import Absence, Absences
from .annotations import Annotations
from .bulk import Bulk, BulkResult
from .completing import Completed
from .counting import FacetCount, Statistics, TaskFacet, TaskGrouping
from .describing import Describing
from .event_reads import comment_cursor, event_cursor
from .live import Live
from .live_lists import TaskListChange
from .starting import DecisionSpec, Starting
from .steering import Steering
from .views import SavedView, SavedViews


class Caller(Bulk, Annotations, Starting, Steering, Describing, Live, Absences, SavedViews):
    """The engine as one identity sees it. Every refusal is raised as a subclass of `Refusal`."""


__all__ = [
    "Absence",
    "BulkResult",
    "Caller",
    "Completed",
    "DecisionSpec",
    "FacetCount",
    "SavedView",
    "Statistics",
    "TaskFacet",
    "TaskGrouping",
    "TaskListChange",
    "comment_cursor",
    "event_cursor",
]
