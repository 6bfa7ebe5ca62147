"""The tables. Keys and indexes start with the tenant, except the few that a node scans across tenants.

JSON is kept as text, which preserves key order and every digit. There are no foreign keys: a workflow's
rows are only ever written, and purged, together under its row lock.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Identity,
    Index,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB, TSVECTOR
from sqlalchemy.types import TypeEngine

SCHEMA = "taskinbox"
SHARED = ""
"""The owner of definitions that serve every tenant."""

metadata = MetaData(schema=SCHEMA)

# Byte order is faster than a locale's, never changes with the operating system, and is Python's order too.
NAME = Text(collation="C")
NAMES = ARRAY(Text())
TIME = DateTime(timezone=True)

# One function, so that every node reads the same clock and tests can move it.
now = func.taskinbox.now(type_=TIME)


def _required(name: str, kind: TypeEngine[Any] = NAME) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _optional(name: str, kind: TypeEngine[Any] = NAME) -> Column[Any]:
    return Column(name, kind)


def _where_set(name: str, *columns: str, column: str) -> Index:
    return Index(name, *columns, postgresql_where=text(f"{column} IS NOT NULL"))


def _subject() -> list[Column[Any]]:
    return [_optional("subject_type"), _optional("subject_key"), _optional("subject_version")]


def _pinned_definition() -> list[Column[Any]]:
    return [
        _required("definition_id"),
        _required("definition_key"),
        _required("definition_version", Integer()),
    ]


def _gin(name: str, *columns: str) -> Index:
    # Every search reads the whole list of pending entries, so it is kept short.
    return Index(name, *columns, postgresql_using="gin", postgresql_with={"gin_pending_list_limit": 256})


definitions = Table(
    "definitions",
    metadata,
    _required("tenant"),
    _required("key"),
    _required("version", Integer()),
    _required("id"),
    _required("title"),
    _required("plan_json"),
    PrimaryKeyConstraint("tenant", "key", "version"),
    Index("definitions_by_id", "tenant", "id", unique=True),
)

workflows = Table(
    "workflows",
    metadata,
    _required("tenant"),
    _required("id"),
    # Grows with every write to the workflow or anything of it: the guard of all commands.
    _required("revision", BigInteger()),
    _required("version", Integer()),
    _required("status"),
    _required("title"),
    *_pinned_definition(),
    _optional("outcome"),
    _optional("failure_reason"),
    _required("current_steps", NAMES),
    _required("started_by"),
    _optional("started_via"),
    *_subject(),
    _required("created_at", TIME),
    _required("updated_at", TIME),
    _optional("ended_at", TIME),
    _required("event_count", Integer()),
    _required("needs_code", Boolean()),
    _optional("queued_at", TIME),
    _optional("wake_at", TIME),
    _optional("start_payload_json"),
    _optional("state_json"),
    _optional("result_json"),
    _optional("progress_json"),
    _optional("plan_json"),
    PrimaryKeyConstraint("tenant", "id"),
    CheckConstraint(
        "(status IN ('COMPLETED', 'CANCELLED')) = (ended_at IS NOT NULL)", name="workflow_ends_at_a_time"
    ),
    CheckConstraint("(status = 'FAILED') = (failure_reason IS NOT NULL)", name="workflow_fails_for_a_reason"),
    CheckConstraint(
        "status IN ('PENDING', 'RUNNING') OR (queued_at IS NULL AND wake_at IS NULL)",
        name="only_a_live_workflow_has_work",
    ),
    Index("workflows_by_starter", "tenant", "started_by", "id"),
    Index("workflows_by_status", "tenant", "status", "id"),
    _where_set("workflows_by_agent", "tenant", "started_via", "id", column="started_via"),
    _where_set("workflows_by_subject", "tenant", "subject_key", column="subject_key"),
    _where_set("workflows_with_commands", "queued_at", column="queued_at"),
    _where_set("workflows_with_timers", "wake_at", column="wake_at"),
)

tasks = Table(
    "tasks",
    metadata,
    _required("tenant"),
    # Ids sort by the time of creation.
    _required("id"),
    _required("workflow_id"),
    _required("version", Integer()),
    _required("status"),
    _required("title"),
    _optional("description"),
    _required("priority", SmallInteger()),
    _required("step"),
    *_pinned_definition(),
    _required("assigned", NAMES),
    _required("excluded", NAMES),
    _required("audience", NAMES),
    _optional("snoozed_by", NAMES),
    _optional("snoozed_until", ARRAY(TIME)),
    _optional("claimed_by"),
    _required("claim_granted", Boolean()),
    _optional("claim_expires_at", TIME),
    _optional("claimed_for"),
    _optional("created_by"),
    _optional("completed_by"),
    _optional("completion_number", BigInteger()),
    _required("created_at", TIME),
    _required("updated_at", TIME),
    _optional("closed_at", TIME),
    _optional("due_at", TIME),
    _required("expires_when_due", Boolean()),
    _optional("remind_at", TIME),
    *_subject(),
    _required("requires_subject_version", Boolean()),
    _required("reassignable", Boolean()),
    _required("frozen", Boolean()),
    _optional("data_json"),
    _required("rank", SmallInteger()),
    _required("due_key", TIME),
    PrimaryKeyConstraint("tenant", "id"),
    CheckConstraint("(status IN ('OPEN', 'COMPLETING')) = (closed_at IS NULL)", name="task_closes_at_a_time"),
    CheckConstraint(
        "(status IN ('COMPLETING', 'COMPLETED')) = (completed_by IS NOT NULL)",
        name="task_is_completed_by_someone",
    ),
    CheckConstraint("claimed_by IS NOT NULL OR claim_expires_at IS NULL", name="lease_needs_a_claim"),
    Index("tasks_by_workflow", "tenant", "workflow_id", "id"),
    Index("tasks_by_age", "tenant", "status", "id"),
    Index("tasks_by_priority", "tenant", "status", "rank", "id"),
    Index("tasks_by_due", "tenant", "status", "due_key", "id"),
    Index("tasks_by_update", "tenant", "status", "updated_at", "id"),
    _where_set("tasks_by_subject", "tenant", "subject_key", column="subject_key"),
    _where_set("tasks_by_claimant", "tenant", "claimed_by", column="claimed_by"),
    _where_set("tasks_by_closing", "tenant", "closed_at", column="closed_at"),
    _where_set("snoozed_tasks", "tenant", column="snoozed_by"),
    _gin("tasks_by_audience", "audience"),
)

# Apart from tasks, so that its large index is written only when a task is made or changes hands.
task_terms = Table(
    "task_terms",
    metadata,
    _required("tenant"),
    _required("task_id"),
    _optional("terms", TSVECTOR()),
    _optional("scalars", JSONB()),
    # Every inbox that may hold the task has one of these, so a search needn't read other people's matches.
    _required("lanes", NAMES),
    PrimaryKeyConstraint("tenant", "task_id"),
    _gin("task_terms_by_term", "terms", "lanes"),
)

# One row for each open task and each principal in whose inbox it lies.
inbox_entries = Table(
    "inbox_entries",
    metadata,
    _required("tenant"),
    _required("lane"),
    _required("id"),
    _required("rank", SmallInteger()),
    _required("due_key", TIME),
    _required("updated_at", TIME),
    _required("priority", SmallInteger()),
    _optional("due_at", TIME),
    _required("created_at", TIME),
    _required("definition_key"),
    _required("step"),
    _optional("claimed_by"),
    PrimaryKeyConstraint("tenant", "lane", "id"),
    Index("inbox_by_priority", "tenant", "lane", "rank", "id"),
    Index("inbox_by_due", "tenant", "lane", "due_key", "id"),
    Index("inbox_by_update", "tenant", "lane", "updated_at", "id"),
)

# Inbox counts as sums of changes. Writers only insert, so they never wait for a shared counter.
inbox_tallies = Table(
    "inbox_tallies",
    metadata,
    _required("tenant"),
    _required("lane"),
    _required("bucket", BigInteger()),
    _required("definition_key"),
    _required("step"),
    _required("audience", NAMES),
    _optional("claimed_by"),
    _required("change", BigInteger()),
    _required("folded", Boolean()),
    Index("tallies_by_lane", "tenant", "lane", "bucket"),
    Index("tallies_to_fold", "tenant", postgresql_where=text("NOT folded")),
)

completions = Table(
    "completions",
    metadata,
    _required("tenant"),
    _required("task_id"),
    _required("number", BigInteger()),
    _required("status"),
    _required("decision"),
    _required("actor"),
    _required("recorded_at", TIME),
    _optional("rejection_reason"),
    _optional("payload_json"),
    PrimaryKeyConstraint("tenant", "task_id", "number"),
)

receipts = Table(
    "receipts",
    metadata,
    _required("tenant"),
    _required("key"),
    _required("fingerprint"),
    _required("workflow_id"),
    _optional("task_id"),
    _required("number", BigInteger()),
    PrimaryKeyConstraint("tenant", "key"),
    Index("receipts_by_workflow", "tenant", "workflow_id"),
)

events = Table(
    "events",
    metadata,
    _required("tenant"),
    _required("workflow_id"),
    _required("number", Integer()),
    _required("type"),
    _required("at", TIME),
    _optional("actor"),
    _optional("task_id"),
    _required("definition_key"),
    _optional("step"),
    *_subject(),
    _required("details_json"),
    _optional("private_to"),
    _optional("audience_before", NAMES),
    _required("was_open", Boolean()),
    # Given after commit, so that no event can appear behind a position that someone has read.
    _optional("position", BigInteger()),
    Column("serial", BigInteger(), Identity(), nullable=False),
    PrimaryKeyConstraint("tenant", "workflow_id", "number"),
    Index("events_to_sequence", "serial", postgresql_where=text("position IS NULL")),
    _where_set("events_by_position", "position", column="position"),
    _where_set("events_by_tenant", "tenant", "position", column="position"),
)

feed = Table(
    "feed",
    metadata,
    _required("only_row", Boolean()),
    _required("head", BigInteger()),
    _required("purged_through", BigInteger()),
    PrimaryKeyConstraint("only_row"),
    CheckConstraint("only_row", name="feed_has_one_row"),
)

webhook_endpoints = Table(
    "webhook_endpoints",
    metadata,
    _required("name"),
    # The feed up to here is in the endpoint's queues, or delivered.
    _required("position", BigInteger()),
    PrimaryKeyConstraint("name"),
)

# One row for each endpoint and each workflow that owes it events. Only the first is ever under way.
webhook_queues = Table(
    "webhook_queues",
    metadata,
    _required("tenant"),
    _required("workflow_id"),
    _required("endpoint"),
    _required("first_number", Integer()),
    _required("last_number", Integer()),
    # The next try, or the end of the lease. Null once the tries are used up.
    _optional("due_at", TIME),
    _optional("lease"),
    _required("failures", Integer()),
    _optional("failure_reason"),
    PrimaryKeyConstraint("tenant", "workflow_id", "endpoint"),
    Index("webhook_queues_by_time", "endpoint", "due_at"),
)

drafts = Table(
    "drafts",
    metadata,
    _required("tenant"),
    _required("task_id"),
    _required("author"),
    _optional("decision"),
    _required("payload_json"),
    _required("saved_at", TIME),
    PrimaryKeyConstraint("tenant", "task_id", "author"),
)

comments = Table(
    "comments",
    metadata,
    _required("tenant"),
    _required("task_id"),
    _required("number", BigInteger()),
    _required("author"),
    _required("body"),
    _required("created_at", TIME),
    PrimaryKeyConstraint("tenant", "task_id", "number"),
)

absences = Table(
    "absences",
    metadata,
    _required("tenant"),
    _required("absentee"),
    _required("substitute"),
    _required("starts_at", TIME),
    _required("ends_at", TIME),
    # When the substitute's live lists must next be told that it began or ended.
    _optional("announce_at", TIME),
    PrimaryKeyConstraint("tenant", "absentee"),
    CheckConstraint("starts_at < ends_at", name="absence_has_a_length"),
    Index("absences_by_substitute", "tenant", "substitute"),
    _where_set("absences_to_announce", "announce_at", column="announce_at"),
)

saved_views = Table(
    "saved_views",
    metadata,
    _required("tenant"),
    _required("id"),
    _required("owner"),
    _required("name"),
    _required("filter_json"),
    _required("order_by"),
    _optional("shared_with_role"),
    PrimaryKeyConstraint("tenant", "id"),
    Index("views_by_owner", "tenant", "owner"),
    _where_set("views_by_role", "tenant", "shared_with_role", column="shared_with_role"),
)
