// A task's history and comments as one timeline, and the box for a new comment.

import { keyedCommand, query } from "../api/client.js";
import { avatar } from "../ui/badges.js";
import { button, whileBusy } from "../ui/buttons.js";
import { h, redraw } from "../ui/elements.js";
import { section } from "../ui/panes.js";
import { explain } from "../ui/refusals.js";
import { timeAgo } from "../ui/times.js";
import { eventInWords } from "./event-words.js";
import { ACTIVITY } from "./task-queries.js";

/** Comments that were begun, by task, so that a look at another task doesn't lose them. */
const begun = new Map();

function commentBox({ id }, act) {
  const text = h(
    "textarea",
    { rows: 1, placeholder: "Leave a comment…", "aria-label": "Comment", "aria-keyshortcuts": "m" },
    begun.get(id),
  );
  const send = h("button.button.plain", { type: "submit" }, "Comment");
  const problem = h("p.error", { role: "alert" });

  async function post() {
    const body = text.value;
    if (!body.trim()) return text.focus();
    await act(keyedCommand, "taskComment", { body });
    // What was typed while the comment was on its way is the start of the next one.
    text.value = text.value.startsWith(body) ? text.value.slice(body.length) : text.value;
    begun.set(id, text.value);
  }

  const onsubmit = (event) => {
    event.preventDefault();
    problem.textContent = "";
    whileBusy(send, post).catch((error) => (problem.textContent = explain(error)));
  };
  return h(
    "form",
    { onsubmit, oninput: () => begun.set(id, text.value) },
    h("div.composer", {}, text, send),
    problem,
  );
}

function entry(item, task) {
  if (item.author) {
    const head = h("p.comment-head", {}, h("strong", {}, item.author), timeAgo(item.at));
    return h("li.comment", {}, avatar(item.author), h("div", {}, head, h("p.comment-body", {}, item.body)));
  }
  const words = eventInWords(item, task);
  return words && h("li.event", {}, h("span.dot"), h("p", {}, words, " · ", timeAgo(item.at)));
}

export function activity(task, act, signal) {
  const [list, earlier] = [h("ol.timeline"), h("div")];
  /** For each of the two connections, its items by id and the page info of the earliest page. */
  const loaded = Object.keys(ACTIVITY).map((name) => ({ name, items: new Map(), start: null }));

  async function loadEarlier() {
    for (const part of loaded.filter(({ start }) => start.hasPreviousPage)) {
      const text = `query ($id: ID!, $before: String) { task(id: $id) { page: ${part.name}(last: 200, before: $before) ${ACTIVITY[part.name]} } }`;
      const page = (await query(text, { id: task.id, before: part.start.startCursor }, signal)).task?.page;
      if (!page) return;
      part.items = new Map([...page.nodes.map((item) => [item.id, item]), ...part.items]);
      part.start = page.pageInfo;
    }
    draw();
  }

  function draw() {
    const items = loaded
      .flatMap((part) => [...part.items.values()])
      .sort((one, other) => new Date(one.at) - new Date(other.at));
    redraw(
      earlier,
      loaded.some(({ start }) => start.hasPreviousPage) &&
        button("Show earlier activity", loadEarlier, { kind: "quiet" }),
    );
    redraw(
      list,
      items.map((item) => entry(item, task)),
    );
  }

  function update() {
    for (const part of loaded) {
      const { nodes, pageInfo } = task[part.name];
      // A latest page that doesn't touch what is loaded would leave a gap.
      if (!part.items.has(nodes[0]?.id)) Object.assign(part, { items: new Map(), start: pageInfo });
      for (const item of nodes) part.items.set(item.id, item);
    }
    draw();
  }

  return {
    element: section("Activity", earlier, list, task.actions.includes("COMMENT") && commentBox(task, act)),
    update,
  };
}
