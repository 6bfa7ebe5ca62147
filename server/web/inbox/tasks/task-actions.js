// The buttons above a task. The server's `actions` say which the user may press.

import { command, keyedCommand } from "../api/client.js";
import { field, options } from "../forms/descriptors.js";
import { askFor } from "../forms/submission.js";
import { openItem } from "../lists/rows.js";
import { assignees } from "../ui/badges.js";
import { button } from "../ui/buttons.js";
import { fullTime, morningIn } from "../ui/times.js";
import { toast } from "../ui/toasts.js";

const HOUR_MS = 3_600_000;

const finished = (dialog, text) => {
  dialog.close();
  toast(text);
  openItem.dispatchEvent(new Event("finished"));
};

function reassign({ assignment }, act) {
  const names = (key, label) => field(key, label, "SHORT_TEXT", { value: assignment[key].join(", ") });
  const dialog = askFor({
    title: "Reassign",
    intro: "Anyone who matches one of these can work the task. Separate names with commas.",
    fields: [
      names("users", "People"),
      names("roles", "Roles"),
      names("queues", "Queues"),
      field("reason", "Reason", "LONG_TEXT"),
    ],
    label: "Reassign",
    async send({ reason, ...typed }) {
      // A name may itself hold a comma, so a line that was left alone is not split.
      const split = (key, text = "") =>
        text === assignment[key].join(", ")
          ? assignment[key]
          : text
              .split(",")
              .map((name) => name.trim())
              .filter(Boolean);
      const to = Object.fromEntries(Object.keys(assignment).map((key) => [key, split(key, typed[key])]));
      await act(keyedCommand, "taskReassign", { to, reason, expectedAssignment: assignment });
      finished(dialog, `Reassigned to ${assignees(to)}.`);
    },
  });
}

function snooze(act) {
  const times = [
    [new Date(Date.now() + HOUR_MS).toISOString(), "In an hour"],
    [morningIn(1), "Tomorrow morning"],
    [morningIn(7 - ((new Date().getDay() + 6) % 7)), "Next Monday"],
  ];
  const dialog = askFor({
    title: "Snooze",
    intro: "The task leaves your inbox until then. You can still find it under All tasks.",
    fields: [
      field("preset", "Until", "SINGLE_SELECT", {
        required: true,
        options: options(times),
        value: times[1][0],
      }),
      field("exact", "Or until this time", "DATETIME"),
    ],
    label: "Snooze",
    async send({ preset, exact: until = preset }) {
      await act(command, "taskSnooze", { until });
      finished(dialog, `Snoozed until ${fullTime(until)}.`);
    },
  });
}

function edit({ priority, dueAt, expiresWhenDue }, act) {
  askFor({
    title: "Priority and due time",
    intro: expiresWhenDue && "The due time is a deadline of the workflow, and cannot be changed.",
    fields: [
      field("priority", "Priority", "INTEGER", {
        required: true,
        value: priority,
        description: "From 0 to 100, the most urgent.",
      }),
      ...(expiresWhenDue ? [] : [field("dueAt", "Due", "DATETIME", { value: dueAt })]),
    ],
    label: "Save",
    send: (input) => act(command, "taskUpdate", expiresWhenDue ? input : { dueAt: null, ...input }),
  });
}

export function actionButtons(task, act) {
  const may = (action) => task.actions.includes(action);
  const quiet = (label, action, symbol, key) =>
    button(label, action, { symbol, key, name: key, kind: "quiet" });
  const claiming = (label, name, key) =>
    button(label, () => act(command, name), { symbol: "person", key, name: key });
  return [
    may("UPDATE") && quiet("Edit", () => edit(task, act), "edit", "e"),
    may("SNOOZE") && quiet("Snooze", () => snooze(act), "snooze", "s"),
    may("UNSNOOZE") && quiet("Unsnooze", () => act(command, "taskUnsnooze"), "snooze", "s"),
    may("REASSIGN") && quiet("Reassign", () => reassign(task, act), "reassign", "a"),
    may("UNCLAIM") && claiming("Release", "taskUnclaim", "c"),
    may("CLAIM") &&
      (task.claimedBy ? claiming("Take over", "taskClaim") : claiming("Claim", "taskClaim", "c")),
  ];
}
