// A task's history, one sentence for each event.

import { viewer } from "../api/session.js";
import { assignees, inWords, nameOf } from "../ui/badges.js";
import { fullTime } from "../ui/times.js";
import { decisionLabel } from "./task-summary.js";

function changes({ priority, dueAt, subjectVersion, frozen }, who) {
  if (frozen !== undefined) return frozen ? "Put on hold" : "No longer on hold";
  const parts = [
    priority && `changed the priority from ${priority.from} to ${priority.to}`,
    dueAt && (dueAt.to ? `set the due time to ${fullTime(dueAt.to)}` : "removed the due time"),
    subjectVersion && `moved it to version ${subjectVersion.to ?? subjectVersion}`,
  ];
  return `${who} ${parts.filter(Boolean).join(" and ") || "changed it"}`;
}

/** Null for events that another entry of the timeline already tells. */
export function eventInWords({ type, actor, details }, task) {
  const standingIn = details.onBehalfOf ? `, for ${nameOf(details.onBehalfOf)},` : "";
  const who = `${actor === viewer.user ? "You" : (actor ?? "The workflow")}${standingIn}`;
  switch (type) {
    case "TASK_CREATED":
      return `Opened for ${assignees(details.assignment)}`;
    case "TASK_CLAIMED":
      return `${who} claimed it${details.user === actor ? "" : ` for ${nameOf(details.user)}`}`;
    case "TASK_UNCLAIMED":
      return details.leaseEnded ? `The claim of ${details.user} ran out` : `${who} released it`;
    case "TASK_REASSIGNED":
      return `${who} reassigned it to ${assignees(details.to)}${details.reason ? `: ${details.reason}` : ""}`;
    case "TASK_COMPLETION_RECORDED":
      return `${who} chose “${decisionLabel(task, details.decision)}”`;
    case "TASK_COMPLETION_REJECTED":
      return `The decision could not be applied: ${details.reason}`;
    case "TASK_UPDATED":
      return changes(details, who);
    case "TASK_REMINDER":
      return "A reminder fell due";
    case "TASK_SNOOZED":
      return `You snoozed it until ${fullTime(details.until)}`;
    case "TASK_UNSNOOZED":
      return "Your snooze ended";
    case "TASK_COMMENTED":
      return null;
    default:
      return inWords(type.replace("TASK_", ""));
  }
}
