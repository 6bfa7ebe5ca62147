import { useApolloClient, useQuery, useReactiveVar, useSubscription } from "@apollo/client/react";
import { useEffect, useState } from "react";
import { Subject } from "rxjs";
import { InboxCountDocument, InboxDocument } from "./generated";
import { connected } from "./links";
import { liveInbox } from "./liveInbox";

export function Inbox({ openId, onOpen }: { openId?: string; onOpen: (id: string) => void }) {
  const client = useApolloClient();
  const [more] = useState(() => new Subject<void>());
  const [error, setError] = useState<Error>();
  useEffect(() => {
    const following = liveInbox(client, more).subscribe({ error: setError });
    return () => following.unsubscribe();
  }, [client, more]);

  const inbox = useQuery(InboxDocument, { fetchPolicy: "cache-only" }).data?.inbox;
  const count = useSubscription(InboxCountDocument).data?.inboxCountChanged;
  const live = useReactiveVar(connected);

  return (
    <>
      <h1>Inbox {count !== undefined && `(${count})`}</h1>
      <p role="status">{live ? "Live" : "Connecting…"}</p>
      {error && <p role="alert">{error.message}</p>}
      <ul aria-label="Tasks">
        {inbox?.edges.map(({ node }) => (
          <li key={node.id}>
            <button aria-current={node.id === openId} onClick={() => onOpen(node.id)}>
              <span>{node.title}</span>
              <small>
                Priority {node.priority}
                {node.claimedBy && ", yours"}
              </small>
            </button>
          </li>
        ))}
      </ul>
      {inbox?.pageInfo.hasNextPage && <button onClick={() => more.next()}>Show more</button>}
    </>
  );
}
