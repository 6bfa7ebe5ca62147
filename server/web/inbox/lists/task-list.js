// The middle column for a view of tasks: search, order, filters and the live rows.

import { keyedCommand } from "../api/client.js";
import { go } from "../shell/places.js";
import { avatar, inWords, nameOf, priorityMark, statusIcon } from "../ui/badges.js";
import { button } from "../ui/buttons.js";
import { h, redraw } from "../ui/elements.js";
import { icon } from "../ui/icons.js";
import { emptyState, failureIn } from "../ui/states.js";
import { timeAgo, timeDue } from "../ui/times.js";
import { toast } from "../ui/toasts.js";
import { askForFilter } from "./filter-dialog.js";
import { listHeader } from "./list-header.js";
import { followList } from "./live-list.js";
import { rowList } from "./rows.js";
import { deleteViewButton, saveView } from "./saved-views.js";
import { selection } from "./selection.js";

const TYPING_PAUSE_MS = 200;
const ORDERS = {
  PRIORITY: "Priority",
  DUE: "Due soonest",
  NEWEST: "Newest",
  OLDEST: "Oldest",
  UPDATED: "Last changed",
};

function taskRow(task) {
  const open = task.status === "OPEN";
  const kind =
    task.definitionKey === "adhoc" ? "Task" : `${inWords(task.definitionKey)} · ${inWords(task.step)}`;
  const claim = open && task.claimedBy && `Claimed by ${nameOf(task.claimedBy)}`;
  const state = open ? task.snoozedUntil && "Snoozed" : inWords(task.status);
  return [
    h("span.row-mark", {}, open ? priorityMark(task.priority) : statusIcon(task.status)),
    h("span.row-title", { title: task.title }, task.title),
    h(
      "span.row-side",
      {},
      claim && h("span", { role: "img", "aria-label": claim, title: claim }, avatar(task.claimedBy)),
    ),
    h("span.row-note", {}, state ? `${kind} · ${state}` : kind),
    h("span.row-time", {}, open && task.dueAt ? timeDue(task.dueAt) : timeAgo(task.createdAt)),
  ];
}

function nothingIn(view, narrowed) {
  if (narrowed) return emptyState("search", "No tasks match", "Try other words, or clear the filters.");
  if (view.source === "inbox")
    return emptyState("done", "All caught up", "New tasks appear here as they arrive.");
  if (view.filter.snoozed)
    return emptyState("snooze", "Nothing is snoozed", "Tasks that you put off wait here until their time.");
  return emptyState(view.symbol, "No tasks yet", "They appear here as they happen.");
}

export function showTasks(element, view, signal) {
  let { orderBy } = view;
  let chosen = {};
  let lifetime, typing;

  const selected = selection();
  const rows = rowList({ content: taskRow, before: selected.checkbox, signal });
  const narrowing = h("div.strip");
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
    "aria-keyshortcuts": "/",
  });
  const order = h(
    "select.quiet",
    { "aria-label": "Order" },
    Object.entries(ORDERS).map(([value, label]) =>
      h("option", { value, selected: value === orderBy }, label),
    ),
  );

  function currentFilter() {
    const words = search.value.trim() && [view.filter.search, search.value.trim()].filter(Boolean).join(" ");
    return { ...view.filter, ...chosen, ...(words && { search: words }) };
  }

  function narrow(filter) {
    chosen = filter;
    follow();
  }

  function clear() {
    search.value = "";
    narrow({});
  }

  function follow() {
    if (signal.aborted) return;
    const filters = Object.keys(chosen).length;
    const narrowed = filters > 0 || search.value.trim() !== "";
    redraw(
      narrowing,
      narrowed && [
        h("span", {}, filters ? `${filters} filter${filters > 1 ? "s" : ""}` : "Search results"),
        button("Save view", () => saveView(view, currentFilter(), orderBy), { kind: "quiet" }),
        button("Clear", clear, { kind: "quiet" }),
      ],
    );
    lifetime?.abort();
    lifetime = new AbortController();
    followList({
      source: view.source,
      filter: currentFilter(),
      orderBy,
      signal: AbortSignal.any([signal, lifetime.signal]),
      show(tasks, loadMore) {
        selected.keepTo(tasks);
        rows.show(tasks, loadMore, nothingIn(view, narrowed));
      },
      failed(error) {
        if (error.name !== "AbortError") rows.show([], false);
        failureIn(rows.foot)(error);
      },
    });
  }

  async function takeNext() {
    const { task } = await keyedCommand("taskClaimNext", { filter: currentFilter(), orderBy }, "task { id }");
    if (task) go({ open: task.id });
    else toast("There is no unclaimed task in this list.");
  }

  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(follow, TYPING_PAUSE_MS);
  });
  order.addEventListener("change", () => {
    orderBy = order.value;
    follow();
  });
  const filter = () => askForFilter(view, chosen, narrow);
  redraw(
    element,
    listHeader(
      view.name,
      deleteViewButton(view),
      view.source === "inbox" && button("Take next", takeNext, { symbol: "next", key: "t" }),
    ),
    h(
      "div.tools",
      {},
      h("label.search", {}, icon("search"), search),
      order,
      button("Filter", filter, { symbol: "filter", bare: true, key: "f" }),
    ),
    narrowing,
    rows.element,
    selected.element,
  );
  follow();
}
