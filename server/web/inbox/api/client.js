// Queries and commands, as the signed-in user.

import { post, TokenRefused } from "./http.js";
import { patiently } from "./retries.js";
import { currentToken, dropToken } from "./session.js";

export const USER_ERRORS = "userErrors { code message violations { path message } }";

/** A command that the server understood and turned down. `answer` is the mutation's payload. */
export class Refusal extends Error {
  constructor(answer) {
    const [{ code, message, violations }] = answer.userErrors;
    super(message);
    Object.assign(this, { code, violations, answer });
  }
}

async function request(text, variables) {
  for (;;) {
    const token = await currentToken();
    try {
      return await post(token, text, variables);
    } catch (error) {
      if (!(error instanceof TokenRefused)) throw error;
      dropToken(token);
    }
  }
}

/** Waits out a lost connection. Once `signal` is aborted it throws, and gives no late answer. */
export async function query(text, variables, signal) {
  const data = await patiently(() => request(text, variables), signal);
  signal?.throwIfAborted();
  return data;
}

/** Runs the mutation `name`, and throws a Refusal for its `userErrors`. */
export async function command(name, input, selection = "") {
  const type = `${name[0].toUpperCase()}${name.slice(1)}Input!`;
  const text = `mutation ($input: ${type}) { answer: ${name}(input: $input) { ${selection} ${USER_ERRORS} } }`;
  const { answer } = await request(text, { input });
  if (answer.userErrors.length) throw new Refusal(answer);
  return answer;
}

const unanswered = new Map();

/** A command with an idempotency key. Sent again after its answer was lost, it has the same key. */
export async function keyedCommand(name, input, selection) {
  const intent = JSON.stringify([name, input]);
  if (!unanswered.has(intent)) unanswered.set(intent, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  try {
    const answer = await command(name, { ...input, idempotencyKey: unanswered.get(intent) }, selection);
    unanswered.delete(intent);
    return answer;
  } catch (error) {
    if (error instanceof Refusal) unanswered.delete(intent);
    throw error;
  }
}
