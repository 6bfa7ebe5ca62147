// Why something didn't work, in the words of the person who tried it.

const WORDS = {
  NOT_FOUND: () => "This is no longer available to you. It may have been given to someone else.",
  ALREADY_CLAIMED: ({ task }) => `${task?.claimedBy ?? "Someone else"} claimed this task before you did.`,
  TASK_NOT_OPEN: ({ task }) =>
    task?.completedBy ? `${task.completedBy} has already decided this task.` : "This task is no longer open.",
  STALE_ASSIGNMENT: () => "This task was reassigned in the meantime. Check who has it now, and try again.",
  STALE_SUBJECT_VERSION: () => "What you reviewed has changed since. Look at the new version, then decide.",
  COMPLETION_REJECTED: ({ task }) => rejection(task?.completion?.rejectionReason),
};

export const rejection = (reason) =>
  `The workflow could not use the decision, so nothing has changed.${reason ? ` Reason: ${reason}` : ""}`;

export const explain = (error) => WORDS[error.code]?.(error.answer) ?? error.message;
