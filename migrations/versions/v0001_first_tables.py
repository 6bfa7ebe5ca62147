"""The first tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None

SCHEMA = "taskinbox"
NAME = sa.Text(collation="C")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.execute(
        "CREATE FUNCTION taskinbox.now() RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE"
        " RETURN statement_timestamp()"
    )
    op.create_table(
        "definitions",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("key", NAME, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("id", NAME, nullable=False),
        sa.Column("title", NAME, nullable=False),
        sa.Column("plan_json", NAME, nullable=False),
        sa.PrimaryKeyConstraint("tenant", "key", "version"),
        schema=SCHEMA,
    )
    op.create_index("definitions_by_id", "definitions", ["tenant", "id"], unique=True, schema=SCHEMA)
    op.create_table(
        "workflows",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("id", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("status", NAME, nullable=False),
        sa.Column("title", NAME, nullable=False),
        sa.Column("definition_id", NAME, nullable=False),
        sa.Column("definition_key", NAME, nullable=False),
        sa.Column("definition_version", sa.Integer(), nullable=False),
        sa.Column("outcome", NAME, nullable=True),
        sa.Column("failure_reason", NAME, nullable=True),
        sa.Column("current_steps", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("started_by", NAME, nullable=False),
        sa.Column("started_via", NAME, nullable=True),
        sa.Column("subject_type", NAME, nullable=True),
        sa.Column("subject_key", NAME, nullable=True),
        sa.Column("subject_version", NAME, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("updated_at", TIME, nullable=False),
        sa.Column("ended_at", TIME, nullable=True),
        sa.Column("event_count", sa.Integer(), nullable=False),
        sa.Column("needs_code", sa.Boolean(), nullable=False),
        sa.Column("queued_at", TIME, nullable=True),
        sa.Column("wake_at", TIME, nullable=True),
        sa.Column("start_payload_json", NAME, nullable=True),
        sa.Column("state_json", NAME, nullable=True),
        sa.Column("result_json", NAME, nullable=True),
        sa.Column("progress_json", NAME, nullable=True),
        sa.Column("plan_json", NAME, nullable=True),
        sa.CheckConstraint(
            "(status = 'FAILED') = (failure_reason IS NOT NULL)", name="workflow_fails_for_a_reason"
        ),
        sa.CheckConstraint(
            "(status IN ('COMPLETED', 'CANCELLED')) = (ended_at IS NOT NULL)", name="workflow_ends_at_a_time"
        ),
        sa.CheckConstraint(
            "status IN ('PENDING', 'RUNNING') OR (queued_at IS NULL AND wake_at IS NULL)",
            name="only_a_live_workflow_has_work",
        ),
        sa.PrimaryKeyConstraint("tenant", "id"),
        schema=SCHEMA,
    )
    op.create_index(
        "workflows_by_agent",
        "workflows",
        ["tenant", "started_via", "id"],
        schema=SCHEMA,
        postgresql_where=sa.text("started_via IS NOT NULL"),
    )
    op.create_index("workflows_by_starter", "workflows", ["tenant", "started_by", "id"], schema=SCHEMA)
    op.create_index("workflows_by_status", "workflows", ["tenant", "status", "id"], schema=SCHEMA)
    op.create_index(
        "workflows_by_subject",
        "workflows",
        ["tenant", "subject_key"],
        schema=SCHEMA,
        postgresql_where=sa.text("subject_key IS NOT NULL"),
    )
    op.create_index(
        "workflows_with_commands",
        "workflows",
        ["queued_at"],
        schema=SCHEMA,
        postgresql_where=sa.text("queued_at IS NOT NULL"),
    )
    op.create_index(
        "workflows_with_timers",
        "workflows",
        ["wake_at"],
        schema=SCHEMA,
        postgresql_where=sa.text("wake_at IS NOT NULL"),
    )
    op.create_table(
        "tasks",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("id", NAME, nullable=False),
        sa.Column("workflow_id", NAME, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("status", NAME, nullable=False),
        sa.Column("title", NAME, nullable=False),
        sa.Column("description", NAME, nullable=True),
        sa.Column("priority", sa.SmallInteger(), nullable=False),
        sa.Column("step", NAME, nullable=False),
        sa.Column("definition_id", NAME, nullable=False),
        sa.Column("definition_key", NAME, nullable=False),
        sa.Column("definition_version", sa.Integer(), nullable=False),
        sa.Column("assigned", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("excluded", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("audience", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("snoozed_by", postgresql.ARRAY(sa.Text()), nullable=True),
        sa.Column("snoozed_until", postgresql.ARRAY(TIME), nullable=True),
        sa.Column("claimed_by", NAME, nullable=True),
        sa.Column("claim_granted", sa.Boolean(), nullable=False),
        sa.Column("claimed_for", NAME),
        sa.Column("claim_expires_at", TIME, nullable=True),
        sa.Column("created_by", NAME, nullable=True),
        sa.Column("completed_by", NAME, nullable=True),
        sa.Column("completion_number", sa.BigInteger(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("updated_at", TIME, nullable=False),
        sa.Column("closed_at", TIME, nullable=True),
        sa.Column("due_at", TIME, nullable=True),
        sa.Column("expires_when_due", sa.Boolean(), nullable=False),
        sa.Column("remind_at", TIME, nullable=True),
        sa.Column("subject_type", NAME, nullable=True),
        sa.Column("subject_key", NAME, nullable=True),
        sa.Column("subject_version", NAME, nullable=True),
        sa.Column("requires_subject_version", sa.Boolean(), nullable=False),
        sa.Column("reassignable", sa.Boolean(), nullable=False),
        sa.Column("frozen", sa.Boolean(), nullable=False),
        sa.Column("data_json", NAME, nullable=True),
        sa.Column("rank", sa.SmallInteger(), nullable=False),
        sa.Column("due_key", TIME, nullable=False),
        sa.CheckConstraint(
            "(status IN ('COMPLETING', 'COMPLETED')) = (completed_by IS NOT NULL)",
            name="task_is_completed_by_someone",
        ),
        sa.CheckConstraint(
            "(status IN ('OPEN', 'COMPLETING')) = (closed_at IS NULL)", name="task_closes_at_a_time"
        ),
        sa.CheckConstraint("claimed_by IS NOT NULL OR claim_expires_at IS NULL", name="lease_needs_a_claim"),
        sa.PrimaryKeyConstraint("tenant", "id"),
        schema=SCHEMA,
    )
    op.create_index("tasks_by_age", "tasks", ["tenant", "status", "id"], schema=SCHEMA)
    op.create_index(
        "tasks_by_audience",
        "tasks",
        ["audience"],
        schema=SCHEMA,
        postgresql_using="gin",
        postgresql_with={"gin_pending_list_limit": 256},
    )
    op.create_index(
        "tasks_by_claimant",
        "tasks",
        ["tenant", "claimed_by"],
        schema=SCHEMA,
        postgresql_where=sa.text("claimed_by IS NOT NULL"),
    )
    op.create_index(
        "tasks_by_closing",
        "tasks",
        ["tenant", "closed_at"],
        schema=SCHEMA,
        postgresql_where=sa.text("closed_at IS NOT NULL"),
    )
    op.create_index(
        "snoozed_tasks",
        "tasks",
        ["tenant"],
        schema=SCHEMA,
        postgresql_where=sa.text("snoozed_by IS NOT NULL"),
    )
    op.create_index("tasks_by_due", "tasks", ["tenant", "status", "due_key", "id"], schema=SCHEMA)
    op.create_index("tasks_by_priority", "tasks", ["tenant", "status", "rank", "id"], schema=SCHEMA)
    op.create_index(
        "tasks_by_subject",
        "tasks",
        ["tenant", "subject_key"],
        schema=SCHEMA,
        postgresql_where=sa.text("subject_key IS NOT NULL"),
    )
    op.create_index("tasks_by_update", "tasks", ["tenant", "status", "updated_at", "id"], schema=SCHEMA)
    op.create_index("tasks_by_workflow", "tasks", ["tenant", "workflow_id", "id"], schema=SCHEMA)
    op.create_table(
        "task_terms",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("task_id", NAME, nullable=False),
        sa.Column("terms", postgresql.TSVECTOR()),
        sa.Column("scalars", postgresql.JSONB()),
        sa.Column("lanes", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "task_id"),
        schema=SCHEMA,
    )
    op.create_index(
        "task_terms_by_term",
        "task_terms",
        ["terms", "lanes"],
        schema=SCHEMA,
        postgresql_using="gin",
        postgresql_with={"gin_pending_list_limit": 256},
    )
    op.create_table(
        "inbox_entries",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("lane", NAME, nullable=False),
        sa.Column("id", NAME, nullable=False),
        sa.Column("rank", sa.SmallInteger(), nullable=False),
        sa.Column("due_key", TIME, nullable=False),
        sa.Column("updated_at", TIME, nullable=False),
        sa.Column("priority", sa.SmallInteger(), nullable=False),
        sa.Column("due_at", TIME, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("definition_key", NAME, nullable=False),
        sa.Column("step", NAME, nullable=False),
        sa.Column("claimed_by", NAME, nullable=True),
        sa.PrimaryKeyConstraint("tenant", "lane", "id"),
        schema=SCHEMA,
    )
    op.create_index("inbox_by_due", "inbox_entries", ["tenant", "lane", "due_key", "id"], schema=SCHEMA)
    op.create_index("inbox_by_priority", "inbox_entries", ["tenant", "lane", "rank", "id"], schema=SCHEMA)
    op.create_index("inbox_by_update", "inbox_entries", ["tenant", "lane", "updated_at", "id"], schema=SCHEMA)
    op.create_table(
        "inbox_tallies",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("lane", NAME, nullable=False),
        sa.Column("bucket", sa.BigInteger(), nullable=False),
        sa.Column("definition_key", NAME, nullable=False),
        sa.Column("step", NAME, nullable=False),
        sa.Column("audience", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("claimed_by", NAME, nullable=True),
        sa.Column("change", sa.BigInteger(), nullable=False),
        sa.Column("folded", sa.Boolean(), nullable=False),
        schema=SCHEMA,
    )
    op.create_index("tallies_by_lane", "inbox_tallies", ["tenant", "lane", "bucket"], schema=SCHEMA)
    op.create_index(
        "tallies_to_fold", "inbox_tallies", ["tenant"], schema=SCHEMA, postgresql_where=sa.text("NOT folded")
    )
    op.create_table(
        "completions",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("task_id", NAME, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("status", NAME, nullable=False),
        sa.Column("decision", NAME, nullable=False),
        sa.Column("actor", NAME, nullable=False),
        sa.Column("recorded_at", TIME, nullable=False),
        sa.Column("rejection_reason", NAME, nullable=True),
        sa.Column("payload_json", NAME, nullable=True),
        sa.PrimaryKeyConstraint("tenant", "task_id", "number"),
        schema=SCHEMA,
    )
    op.create_table(
        "receipts",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("key", NAME, nullable=False),
        sa.Column("fingerprint", NAME, nullable=False),
        sa.Column("workflow_id", NAME, nullable=False),
        sa.Column("task_id", NAME, nullable=True),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "key"),
        schema=SCHEMA,
    )
    op.create_index("receipts_by_workflow", "receipts", ["tenant", "workflow_id"], schema=SCHEMA)
    op.create_table(
        "events",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("workflow_id", NAME, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("type", NAME, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("actor", NAME, nullable=True),
        sa.Column("task_id", NAME, nullable=True),
        sa.Column("definition_key", NAME, nullable=False),
        sa.Column("step", NAME, nullable=True),
        sa.Column("subject_type", NAME, nullable=True),
        sa.Column("subject_key", NAME, nullable=True),
        sa.Column("subject_version", NAME, nullable=True),
        sa.Column("details_json", NAME, nullable=False),
        sa.Column("private_to", NAME, nullable=True),
        sa.Column("audience_before", postgresql.ARRAY(sa.Text()), nullable=True),
        sa.Column("was_open", sa.Boolean(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=True),
        sa.Column("serial", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "workflow_id", "number"),
        schema=SCHEMA,
    )
    op.create_index(
        "events_by_position",
        "events",
        ["position"],
        schema=SCHEMA,
        postgresql_where=sa.text("position IS NOT NULL"),
    )
    op.create_index(
        "events_by_tenant",
        "events",
        ["tenant", "position"],
        schema=SCHEMA,
        postgresql_where=sa.text("position IS NOT NULL"),
    )
    op.create_index(
        "events_to_sequence",
        "events",
        ["serial"],
        schema=SCHEMA,
        postgresql_where=sa.text("position IS NULL"),
    )
    op.create_table(
        "feed",
        sa.Column("only_row", sa.Boolean(), nullable=False),
        sa.Column("head", sa.BigInteger(), nullable=False),
        sa.Column("purged_through", sa.BigInteger(), nullable=False),
        sa.CheckConstraint("only_row", name="feed_has_one_row"),
        sa.PrimaryKeyConstraint("only_row"),
        schema=SCHEMA,
    )
    op.create_table(
        "webhook_endpoints",
        sa.Column("name", NAME, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
        schema=SCHEMA,
    )
    op.create_table(
        "webhook_queues",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("workflow_id", NAME, nullable=False),
        sa.Column("endpoint", NAME, nullable=False),
        sa.Column("first_number", sa.Integer(), nullable=False),
        sa.Column("last_number", sa.Integer(), nullable=False),
        sa.Column("due_at", TIME, nullable=True),
        sa.Column("lease", NAME, nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("failure_reason", NAME, nullable=True),
        sa.PrimaryKeyConstraint("tenant", "workflow_id", "endpoint"),
        schema=SCHEMA,
    )
    op.create_index("webhook_queues_by_time", "webhook_queues", ["endpoint", "due_at"], schema=SCHEMA)
    op.create_table(
        "drafts",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("task_id", NAME, nullable=False),
        sa.Column("author", NAME, nullable=False),
        sa.Column("decision", NAME, nullable=True),
        sa.Column("payload_json", NAME, nullable=False),
        sa.Column("saved_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("tenant", "task_id", "author"),
        schema=SCHEMA,
    )
    op.create_table(
        "comments",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("task_id", NAME, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("author", NAME, nullable=False),
        sa.Column("body", NAME, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("tenant", "task_id", "number"),
        schema=SCHEMA,
    )
    op.create_table(
        "absences",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("absentee", NAME, nullable=False),
        sa.Column("substitute", NAME, nullable=False),
        sa.Column("starts_at", TIME, nullable=False),
        sa.Column("ends_at", TIME, nullable=False),
        sa.Column("announce_at", TIME, nullable=True),
        sa.CheckConstraint("starts_at < ends_at", name="absence_has_a_length"),
        sa.PrimaryKeyConstraint("tenant", "absentee"),
        schema=SCHEMA,
    )
    op.create_index("absences_by_substitute", "absences", ["tenant", "substitute"], schema=SCHEMA)
    op.create_index(
        "absences_to_announce",
        "absences",
        ["announce_at"],
        schema=SCHEMA,
        postgresql_where=sa.text("announce_at IS NOT NULL"),
    )
    op.create_table(
        "saved_views",
        sa.Column("tenant", NAME, nullable=False),
        sa.Column("id", NAME, nullable=False),
        sa.Column("owner", NAME, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("filter_json", NAME, nullable=False),
        sa.Column("order_by", NAME, nullable=False),
        sa.Column("shared_with_role", NAME, nullable=True),
        sa.PrimaryKeyConstraint("tenant", "id"),
        schema=SCHEMA,
    )
    op.create_index("views_by_owner", "saved_views", ["tenant", "owner"], schema=SCHEMA)
    op.create_index(
        "views_by_role",
        "saved_views",
        ["tenant", "shared_with_role"],
        schema=SCHEMA,
        postgresql_where=sa.text("shared_with_role IS NOT NULL"),
    )
    op.execute("INSERT INTO taskinbox.feed VALUES (true, 0, 0)")
    # These turn over all the time, and their dead rows lie where the next statement starts to read.
    for table in ("workflows", "events", "inbox_entries", "inbox_tallies", "webhook_queues"):
        op.execute(f"ALTER TABLE taskinbox.{table} SET (autovacuum_vacuum_scale_factor = 0.02)")
