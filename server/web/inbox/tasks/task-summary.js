// Where a task stands, as badges and in plain words.

import { viewer } from "../api/session.js";
import { assignees, avatar, inWords, nameOf, priorityMark, priorityName, statusBadge } from "../ui/badges.js";
import { h } from "../ui/elements.js";
import { icon } from "../ui/icons.js";
import { rejection } from "../ui/refusals.js";
import { notice } from "../ui/states.js";
import { fullTime, timeDue } from "../ui/times.js";

export const decisionLabel = (task, name) => task.decisions.find((each) => each.name === name)?.label ?? name;

export const subjectName = ({ type, key, version }) =>
  `${inWords(type)} ${key}${version ? `, version ${version}` : ""}`;

export function facts(task) {
  const open = task.status === "OPEN";
  const badge = (title, ...content) => h("span.badge", { title }, content);
  const lease = task.claimExpiresAt ? ` until ${fullTime(task.claimExpiresAt)}` : "";
  return [
    statusBadge(task.status),
    badge(`Priority ${task.priority} of 100`, priorityMark(task.priority), priorityName(task.priority)),
    open &&
      task.dueAt &&
      badge(
        task.expiresWhenDue && "After that, the workflow goes on without this task",
        icon("clock"),
        timeDue(task.dueAt),
      ),
    open &&
      task.claimedBy &&
      badge(null, avatar(task.claimedBy), `Claimed by ${nameOf(task.claimedBy)}${lease}`),
    badge("Assigned to", icon("role"), `For ${assignees(task.assignment)}`),
    badge("Requested by", icon("sent"), `From ${nameOf(task.workflow.startedBy)}`),
    task.subject && badge("Subject", icon("view"), subjectName(task.subject)),
  ];
}

export function standing(task) {
  const { status, completion, claimedBy, actions } = task;
  const chose =
    completion &&
    `${completion.actor === viewer.user ? "You" : completion.actor} chose “${decisionLabel(task, completion.decision)}”`;
  if (status === "COMPLETED") return notice("good", `${chose} on ${fullTime(task.closedAt)}.`);
  if (status === "COMPLETING")
    return notice("caution", `${chose}. The decision is saved, and is being applied.`);
  if (status === "EXPIRED")
    return notice("caution", "The deadline passed, and the workflow went on without this task.");
  if (status === "CANCELLED") return notice("caution", "This task is no longer needed.");
  if (task.frozen)
    return notice(
      "bad",
      "This task is on hold, because its workflow has failed. An administrator can retry it.",
    );
  const blocked = actions.includes("COMPLETE")
    ? "As a manager you can still decide it."
    : "You can decide it only if they release it.";
  return [
    completion?.status === "REJECTED" && notice("bad", `${chose}. ${rejection(completion.rejectionReason)}`),
    claimedBy &&
      claimedBy !== viewer.user &&
      notice("caution", `${claimedBy} has claimed this task. ${blocked}`),
    task.snoozedUntil && notice("caution", `You snoozed this task until ${fullTime(task.snoozedUntil)}.`),
  ];
}
