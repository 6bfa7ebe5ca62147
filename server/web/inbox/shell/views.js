// The lists that the sidebar offers. `source` is the query that a list reads: `inbox` or `tasks`.

import { query } from "../api/client.js";
import { sameJson } from "../api/exact-json.js";
import { viewer } from "../api/session.js";
import { inWords } from "../ui/badges.js";

const MOST_GROUPS = 12;

let saved = [];

/** Says "change" when the saved views are no longer the same. */
export const savedViewChanges = new EventTarget();

export async function loadSavedViews() {
  const { savedViews } = await query("{ savedViews { id name owner orderBy sharedWithRole filter } }");
  if (sameJson(saved, savedViews)) return;
  saved = savedViews;
  savedViewChanges.dispatchEvent(new Event("change"));
}

const inbox = (id, name, symbol, filter, more) => ({
  id,
  name,
  symbol,
  source: "inbox",
  filter,
  orderBy: "PRIORITY",
  ...more,
});
const tasks = (id, name, symbol, filter) => ({
  id,
  name,
  symbol,
  source: "tasks",
  filter,
  orderBy: "UPDATED",
});

function savedView(view) {
  const { status, completedBy, closedAt, snoozed } = view.filter;
  // An inbox has no closed or snoozed tasks, so a view that asks for them means all tasks.
  const source = status || completedBy || closedAt || snoozed ? "tasks" : "inbox";
  return inbox(view.id, view.name, "view", view.filter, { source, orderBy: view.orderBy, saved: view });
}

export function viewSections() {
  const group = (kind) => (name) =>
    inbox(`${kind}:${name}`, inWords(name), kind, { assignedTo: { [kind]: name } });
  return [
    {
      views: [
        inbox("inbox", "Inbox", "inbox", {}, { key: "i" }),
        inbox("claimed", "Claimed by me", "person", { claimedBy: viewer.user }),
        tasks("snoozed", "Snoozed", "snooze", { snoozed: true }),
        { id: "requests", name: "My requests", symbol: "sent", key: "r", requests: true },
        tasks("done", "Done by me", "done", { completedBy: viewer.user }),
        tasks("all", "All tasks", "all", {}),
      ],
    },
    {
      title: "Teams",
      views: [...viewer.queues.map(group("queue")), ...viewer.roles.map(group("role"))].slice(0, MOST_GROUPS),
    },
    { title: "Saved views", views: saved.map(savedView) },
  ].filter(({ views }) => views.length);
}

export function viewById(id) {
  const all = viewSections().flatMap(({ views }) => views);
  return all.find((view) => view.id === id) ?? all[0];
}
