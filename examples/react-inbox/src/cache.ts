import { type FieldPolicy, InMemoryCache, type Reference } from "@apollo/client";

type Connection = { edges: readonly { node: Reference }[] };

/**
 * One list for each filter and order, which grows by pages.
 * Apollo's relayStylePagination doesn't suit a live list: it overwrites the last edge's cursor with `endCursor`,
 * and keeps both copies of a task that has moved to a later page.
 */
const taskList: FieldPolicy<Connection> = {
  keyArgs: ["filter", "orderBy"],
  merge(existing, incoming, { args }) {
    if (!existing || !args?.after) return incoming;
    const arrived = new Set(incoming.edges.map(({ node }) => node.__ref));
    const kept = existing.edges.filter(({ node }) => !arrived.has(node.__ref));
    return { ...incoming, edges: [...kept, ...incoming.edges] };
  },
};

export const cache = new InMemoryCache({
  possibleTypes: { Node: ["Comment", "Definition", "Event", "SavedView", "Task", "Workflow"] },
  typePolicies: {
    Query: { fields: { inbox: taskList, tasks: taskList } },
    // These have no id and belong to their parent, so two queries' fields of one can be put together.
    Assignment: { merge: true },
    Form: { merge: true },
    Subject: { merge: true },
    Viewer: { merge: true },
  },
});
