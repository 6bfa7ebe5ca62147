// One GraphQL request, and the ways in which it can fail.

import { parseExactly } from "./exact-json.js";

export const ENDPOINT = new URL("../graphql", import.meta.url);

// Above the ten seconds for which a command may wait for its workflow.
const PATIENCE_MS = 20_000;
// Browsers refuse to send more than 64 KiB after a page has closed.
const KEEPALIVE_LENGTH = 16_000;

export class Unreachable extends Error {
  message = "The server cannot be reached. Nothing you typed is lost: try again in a moment.";
}

export class TokenRefused extends Error {}

export async function post(token, query, variables) {
  if (!/^[!-~]+$/.test(token)) throw new TokenRefused("A token has no spaces or accents.");
  const body = JSON.stringify({ query, variables });
  let response, answer;
  try {
    response = await fetch(ENDPOINT, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body,
      keepalive: body.length < KEEPALIVE_LENGTH,
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    answer = parseExactly(await response.text());
  } catch (cause) {
    if (response?.status === 401) throw new TokenRefused("The token was refused.", { cause });
    throw new Unreachable("", { cause });
  }
  const [error] = answer.errors ?? [];
  if (response.status === 401) throw new TokenRefused(error?.message);
  if (error?.extensions?.code === "UNAVAILABLE" || !(error || answer.data)) throw new Unreachable();
  if (error) throw new Error(error.message);
  return answer.data;
}
