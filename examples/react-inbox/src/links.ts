import { ApolloLink, HttpLink, makeVar } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { CloseCode, createClient } from "graphql-ws";
import { resumeLink } from "./resume";
import { authorization, forgetToken } from "./token";

const ENDPOINT = new URL("/graphql", location.href).href;
const PING_MS = 15_000;

export const connected = makeVar(false);

async function fetchWithToken(url: RequestInfo | URL, options?: RequestInit): Promise<Response> {
  const send = async () => {
    const headers = new Headers(options?.headers);
    headers.set("authorization", await authorization());
    return fetch(url, { ...options, headers });
  };
  const response = await send();
  if (response.status !== 401) return response;
  // Nothing was run, so even a mutation can be sent again.
  forgetToken();
  return send();
}

let awaitingPong: number | undefined;

const socket = createClient({
  url: ENDPOINT.replace(/^http/, "ws"),
  connectionParams: async () => ({ authorization: await authorization() }),
  // graphql-ws would subscribe again from the first cursor. resumeLink does it from the last.
  retryAttempts: 0,
  connectionAckWaitTimeout: PING_MS,
  keepAlive: PING_MS,
  on: {
    connected: () => connected(true),
    // A connection that died without a word, as after a laptop's sleep, shows only by a missing pong.
    ping(received) {
      if (!received) awaitingPong = setTimeout(() => socket.terminate(), PING_MS);
    },
    pong: () => clearTimeout(awaitingPong),
    closed(event) {
      clearTimeout(awaitingPong);
      connected(false);
      if ((event as CloseEvent).code === CloseCode.Forbidden) forgetToken();
    },
  },
});

export const link = ApolloLink.split(
  ({ operationType }) => operationType === "subscription",
  ApolloLink.from([resumeLink, new GraphQLWsLink(socket)]),
  new HttpLink({ uri: ENDPOINT, fetch: fetchWithToken }),
);
