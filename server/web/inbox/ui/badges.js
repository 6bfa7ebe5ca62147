// The small marks for people, priorities and statuses.

import { viewer } from "../api/session.js";
import { h } from "./elements.js";
import { icon } from "./icons.js";

const TINTS = 6;
export const PRIORITIES = [
  [85, "Urgent"],
  [60, "High"],
  [35, "Normal"],
  [0, "Low"],
];
const STATUS_ICONS = {
  OPEN: "open",
  PENDING: "open",
  RUNNING: "running",
  COMPLETING: "running",
  COMPLETED: "done",
  EXPIRED: "clock",
  CANCELLED: "cancelled",
  FAILED: "warning",
};

/** `needs_review`, `needsReview` and `NEEDS_REVIEW` all give "Needs review". */
export function inWords(key) {
  const words = key
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[_-]+/g, " ")
    .toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export const nameOf = (user) => (user === viewer.user ? "you" : user);

export function avatar(user) {
  const letters = [...user];
  const tint = letters.reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 0) % TINTS;
  return h(`span.avatar.tint-${tint}`, { "aria-hidden": "true", "data-initial": letters[0].toUpperCase() });
}

export const priorityName = (priority) => PRIORITIES.find(([least]) => priority >= least)[1];

export function priorityMark(priority) {
  const name = priorityName(priority);
  const label = `${name} priority`;
  return h(
    `span.priority.${name.toLowerCase()}`,
    { role: "img", "aria-label": label, title: label },
    h("i"),
    h("i"),
    h("i"),
  );
}

export const statusIcon = (status) => icon(STATUS_ICONS[status]);

export const statusBadge = (status, text = inWords(status)) => h("span.badge", {}, statusIcon(status), text);

export const assignees = ({ users, roles, queues }) =>
  [
    ...users.map(nameOf),
    ...roles.map((role) => `${role} (role)`),
    ...queues.map((queue) => `${queue} (queue)`),
  ].join(", ");
