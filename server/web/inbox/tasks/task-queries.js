import { FIELD_FRAGMENTS, FORM } from "../forms/descriptors.js";

const EARLIER = "pageInfo { hasPreviousPage startCursor }";
export const ACTIVITY = {
  history: `{ ${EARLIER} nodes { id type at actor details } }`,
  comments: `{ ${EARLIER} nodes { id at: createdAt author body } }`,
};

/** What can change while a task is on screen. Commands and the subscription answer with it. */
export const CHANGING = `
  id version status priority frozen actions claimedBy claimExpiresAt completedBy createdAt closedAt
  dueAt expiresWhenDue snoozedUntil
  assignment { users roles queues }
  subject { type key version }
  completion { status decision actor rejectionReason payload }
  history(last: 50) ${ACTIVITY.history}
  comments(last: 50) ${ACTIVITY.comments}`;

export const TASK = `query ($id: ID!) {
  task(id: $id) {
    ${CHANGING}
    title description definitionKey step requiresSubjectVersion data
    workflow { startedBy }
    dataFields { ...Fields }
    decisions { name label form { ${FORM} } }
    draft { decision payload savedAt }
  }
} ${FIELD_FRAGMENTS}`;

export const TASK_CHANGED = `subscription ($id: ID!) { taskChanged(id: $id) { ${CHANGING} } }`;
