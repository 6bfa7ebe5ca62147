import type { ApolloClient } from "@apollo/client";
import { concatMap, defer, EMPTY, map, merge, type Observable, switchMap, tap } from "rxjs";
import { InboxChangedDocument, type InboxChangedSubscription, InboxDocument, type InboxQuery } from "./generated";
import { retryPassingFaults } from "./resume";

type Inbox = InboxQuery["inbox"];
type Change = InboxChangedSubscription["inboxChanged"];

/**
 * Loads the inbox into the cache and keeps it equal to the server's. Each value of `more` adds a page.
 * Pages and changes go through one queue, so a page that was slow to arrive cannot undo a change.
 */
export function liveInbox(client: ApolloClient, more: Observable<void>): Observable<unknown> {
  const load = (after?: string | null) =>
    defer(() => client.query({ query: InboxDocument, variables: { after }, fetchPolicy: "no-cache" })).pipe(
      map(dataOf),
      retryPassingFaults(),
      tap((data) => client.writeQuery({ query: InboxDocument, variables: { after }, data })),
    );

  const loadMore = () => {
    const pageInfo = client.readQuery({ query: InboxDocument })?.inbox.pageInfo;
    return pageInfo?.hasNextPage ? load(pageInfo.endCursor) : EMPTY;
  };

  const apply = (change: Change) => {
    if (change.kind === "RESYNC") return load();
    client.cache.updateQuery({ query: InboxDocument }, (data) => data && { inbox: changed(data.inbox, change) });
    return EMPTY;
  };

  const changes = (after: string) =>
    client
      .subscribe({ query: InboxChangedDocument, variables: { after }, fetchPolicy: "no-cache" })
      .pipe(map((result) => dataOf(result).inboxChanged));

  return load().pipe(
    switchMap(({ inbox }) => merge(changes(inbox.liveCursor), more)),
    concatMap((change) => (change ? apply(change) : loadMore())),
  );
}

function changed(inbox: Inbox, { edge, removedTaskId }: Change): Inbox {
  const { hasNextPage, endCursor } = inbox.pageInfo;
  const edges = inbox.edges.filter(({ node }) => node.id !== (edge?.node.id ?? removedTaskId));
  // A task beyond the pages that are loaded will come with its own page.
  if (edge && !(hasNextPage && endCursor && edge.cursor > endCursor)) edges.push(edge);
  // Cursors sort as plain strings, which localeCompare would not do.
  return { ...inbox, edges: edges.sort((a, b) => (a.cursor < b.cursor ? -1 : 1)) };
}

function dataOf<Data>({ data, error }: { data: Data | undefined; error?: unknown }): Data {
  if (!data) throw error;
  return data;
}
