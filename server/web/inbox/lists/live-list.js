// A list of tasks that stays equal to what a fresh query would give: a first page, then every change after
// that page's `liveCursor`.

import { query } from "../api/client.js";
import { subscribe } from "../api/subscriptions.js";

const PAGE = 50;
const LARGEST_PAGE = 200;
const NEARLY_EMPTY = 10;

const EDGE = `cursor node {
  id title status priority definitionKey step claimedBy dueAt createdAt snoozedUntil actions
}`;
const ARGUMENTS = "filter: $filter, orderBy: $orderBy, after: $after";
const VARIABLES = "$filter: TaskFilter, $orderBy: TaskOrder!, $after: String";

const pageQuery = (source) => `query (${VARIABLES}, $first: Int) {
  page: ${source}(${ARGUMENTS}, first: $first) { liveCursor pageInfo { hasNextPage endCursor } edges { ${EDGE} } }
}`;
const changesQuery = (source) => `subscription (${VARIABLES}) {
  ${source}Changed(${ARGUMENTS}) { kind cursor removedTaskId edge { ${EDGE} } }
}`;

/** Calls `show` with the tasks in order and, where more follow, a function that loads them. */
export function followList({ source, filter, orderBy, show, failed, signal }) {
  const edges = new Map();
  /** The cursor at which the loaded part ends, or null once that is the whole list. */
  let boundary = null;
  /** Changes that arrive while a page is on its way, which that page may be too old to know of. */
  let meanwhile = null;
  let loading = Promise.resolve();
  let liveCursor;
  let drawing = false;

  function apply({ edge, removedTaskId }) {
    if (edge && (boundary === null || edge.cursor <= boundary)) edges.set(edge.node.id, edge);
    else edges.delete(edge?.node.id ?? removedTaskId);
  }

  /** A burst of changes is drawn once. */
  function drawSoon() {
    if (drawing) return;
    drawing = true;
    requestAnimationFrame(() => {
      drawing = false;
      if (signal.aborted) return;
      const ordered = [...edges.values()].sort((one, other) => (one.cursor < other.cursor ? -1 : 1));
      show(
        ordered.map(({ node }) => node),
        boundary !== null && loadMore,
      );
      if (boundary !== null && edges.size < NEARLY_EMPTY && !meanwhile) loadMore();
    });
  }

  async function fetchPage(afresh) {
    if (!afresh && boundary === null) return;
    const first = afresh ? Math.min(Math.max(edges.size, PAGE), LARGEST_PAGE) : PAGE;
    meanwhile = [];
    try {
      const { page } = await query(
        pageQuery(source),
        { filter, orderBy, first, after: afresh ? null : boundary },
        signal,
      );
      if (afresh) edges.clear();
      boundary = page.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
      [...page.edges.map((edge) => ({ edge })), ...meanwhile].forEach(apply);
      if (!liveCursor) listen(page.liveCursor);
      drawSoon();
    } finally {
      meanwhile = null;
    }
  }

  const load = (afresh) => (loading = loading.then(() => fetchPage(afresh)).catch(failed));
  const loadMore = () => load(false);

  function listen(from) {
    liveCursor = from;
    subscribe({
      query: changesQuery(source),
      variables: () => ({ filter, orderBy, after: liveCursor }),
      next(change) {
        liveCursor = change.cursor;
        if (change.kind === "RESYNC") return load(true);
        meanwhile?.push(change);
        apply(change);
        drawSoon();
      },
      failed,
      signal,
    });
  }

  load(true);
}
