// All subscriptions, over one graphql-transport-ws socket that comes back by itself.

import { setReachable } from "./connection.js";
import { parseExactly } from "./exact-json.js";
import { ENDPOINT } from "./http.js";
import { retryDelay } from "./retries.js";
import { currentToken, dropToken, session } from "./session.js";

const TOKEN_REFUSED = 4403;
const HEARTBEAT_MS = 15_000;
const RESUBSCRIBE_MS = 2000;
const PASSING_FAULTS = ["UNAVAILABLE", "INTERNAL"];

const active = new Map();
let lastId = 0;
let failures = 0;
let started = false;
/** Set while the server has acknowledged a socket. */
let send;
let hangUp;

/**
 * `variables` is called for each attempt, so a subscriber resumes from its latest cursor.
 * `next` gets the value of the subscription's one field.
 */
export function subscribe({ query, variables, next, failed = reportError, signal }) {
  if (signal?.aborted) return;
  const id = String(++lastId);
  active.set(id, { query, variables, next, failed, signal });
  signal?.addEventListener("abort", () => end(id));
  if (started) start(id);
  else connect();
}

function start(id) {
  const { query, variables } = active.get(id);
  send?.({ type: "subscribe", id, payload: { query, variables: variables() } });
}

function end(id) {
  if (active.delete(id)) send?.({ type: "complete", id });
}

function deliver({ type, id, payload }) {
  const subscription = active.get(id);
  if (!subscription) return;
  const [error] = (type === "error" ? payload : payload?.errors) ?? [];
  if (error) {
    end(id);
    if (PASSING_FAULTS.includes(error.extensions?.code)) setTimeout(subscribe, RESUBSCRIBE_MS, subscription);
    else subscription.failed(new Error(error.message));
  } else if (type === "next") subscription.next(Object.values(payload.data)[0]);
  else active.delete(id);
}

async function connect() {
  started = true;
  const token = await currentToken();
  const socket = new WebSocket(ENDPOINT.href.replace(/^http/, "ws"), "graphql-transport-ws");
  const write = (message) => socket.send(JSON.stringify(message));
  let heard = true;

  // A connection that died in a tunnel or a sleeping laptop never reports that it closed.
  const heartbeat = setInterval(() => {
    if (!heard) return leave();
    heard = false;
    send?.({ type: "ping" });
  }, HEARTBEAT_MS);

  function leave({ byPlan = false } = {}) {
    clearInterval(heartbeat);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    send = hangUp = undefined;
    if (!byPlan) setReachable("socket", false);
    setTimeout(connect, retryDelay(failures++));
  }

  hangUp = leave;
  socket.onopen = () => write({ type: "connection_init", payload: { authorization: `Bearer ${token}` } });
  socket.onclose = ({ code }) => {
    leave({ byPlan: code === TOKEN_REFUSED });
    if (code === TOKEN_REFUSED) dropToken(token);
  };
  socket.onmessage = ({ data }) => {
    const message = parseExactly(data);
    heard = true;
    if (message.type === "connection_ack") {
      [send, failures] = [write, 0];
      setReachable("socket", true);
      [...active.keys()].forEach(start);
    } else if (message.type === "ping") write({ type: "pong" });
    else deliver(message);
  };
}

// A socket keeps the rights of the token that opened it.
session.addEventListener("accepted", () => hangUp?.({ byPlan: true }));
addEventListener("offline", () => hangUp?.());
