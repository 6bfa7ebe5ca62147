import { Unreachable } from "./http.js";
import { setReachable } from "./connection.js";

/** Spread at random, so that the pages which a restart cut off don't all come back at once. */
export const retryDelay = (failures) => Math.min(250 * 2 ** failures, 5000) * (0.5 + Math.random() / 2);

/** Repeats a request for as long as the server is out of reach. */
export async function patiently(request, signal) {
  const waiter = Symbol();
  try {
    for (let failures = 0; ; failures++) {
      signal?.throwIfAborted();
      try {
        return await request();
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
      }
      setReachable(waiter, false);
      await new Promise((resolve) => setTimeout(resolve, retryDelay(failures)));
    }
  } finally {
    setReachable(waiter, true);
  }
}
