// The workflows that the user started. Those that are still running are followed live.

import { query } from "../api/client.js";
import { viewer } from "../api/session.js";
import { subscribe } from "../api/subscriptions.js";
import { listHeader } from "../lists/list-header.js";
import { rowList } from "../lists/rows.js";
import { currentPlace, onNavigation } from "../shell/places.js";
import { statusIcon } from "../ui/badges.js";
import { h, redraw } from "../ui/elements.js";
import { emptyState, failureIn } from "../ui/states.js";
import { timeAgo } from "../ui/times.js";
import { progress } from "./request-pane.js";

// A socket takes 100 subscriptions, and the sidebar needs its share.
const MOST_FOLLOWED = 50;

const ROW = "id version title status outcome definitionKey currentSteps createdAt endedAt subject { key }";
const PAGE = `query ($user: String!, $after: String) {
  workflows(filter: { startedBy: $user }, after: $after) { nodes { ${ROW} } pageInfo { hasNextPage endCursor } }
}`;
const CHANGED = `subscription ($id: ID!) { workflowChanged(id: $id) { ${ROW} } }`;

const requestRow = (request) => [
  h("span.row-mark", {}, statusIcon(request.status)),
  h("span.row-title", {}, request.title, request.subject && ` · ${request.subject.key}`),
  h("span.row-note", {}, progress(request)),
  h("span.row-time", {}, timeAgo(request.createdAt)),
];

export function showRequests(element, view, signal) {
  const rows = rowList({ content: requestRow, signal });
  const requests = new Map();
  const followed = new Map();
  let end;

  function draw() {
    const newestFirst = [...requests.values()].sort(
      (one, other) => new Date(other.createdAt) - new Date(one.createdAt),
    );
    const nothing = emptyState(
      "sent",
      "No requests yet",
      "What you ask for is listed here, with how far it has come.",
    );
    rows.show(newestFirst, end.hasNextPage && (() => load(end.endCursor)), nothing);
    for (const [id, lifetime] of followed) {
      if (requests.get(id)?.endedAt === null) continue;
      lifetime.abort();
      followed.delete(id);
    }
    for (const { id, endedAt } of newestFirst)
      if (!endedAt && !followed.has(id) && followed.size < MOST_FOLLOWED) follow(id);
  }

  function keep(request) {
    if (!(requests.get(request.id)?.version >= request.version)) requests.set(request.id, request);
  }

  function follow(id) {
    followed.set(id, new AbortController());
    subscribe({
      query: CHANGED,
      variables: () => ({ id }),
      next(request) {
        if (request) keep(request);
        else requests.delete(id);
        draw();
      },
      signal: AbortSignal.any([signal, followed.get(id).signal]),
    });
  }

  async function load(after) {
    try {
      const { nodes, pageInfo } = (await query(PAGE, { user: viewer.user, after }, signal)).workflows;
      if (after || !nodes.some(({ id }) => requests.has(id))) end = pageInfo;
      nodes.forEach(keep);
      draw();
    } catch (error) {
      failureIn(rows.foot)(error);
    }
  }

  redraw(element, listHeader(view.name), rows.element);
  load();
  // No subscription announces a new workflow: look again after a start, and on coming back to the window.
  onNavigation(() => currentPlace().open && !requests.has(currentPlace().open) && load(), signal);
  addEventListener("focus", () => load(), { signal });
}
