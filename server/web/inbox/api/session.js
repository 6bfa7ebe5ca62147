// Who is signed in. Requests wait here while there is no token that the server accepts.

import { post } from "./http.js";
import { patiently } from "./retries.js";

const VIEWER = "{ viewer { user tenant roles queues permissions standsInFor } }";

export const viewer = {};

/** Says "needed" when there is no good token, and "accepted" when there is a new one. */
export const session = new EventTarget();

let accepted;
let next = Promise.withResolvers();
let offers = 0;
let latestAccepted = 0;

export const currentToken = async () => accepted ?? next.promise;

/** Throws TokenRefused. `keep` is called once the token is known to be good. */
export async function offerToken(token, keep) {
  const offer = ++offers;
  const { viewer: named } = await patiently(() => post(token, VIEWER));
  if (offer < latestAccepted) return;
  latestAccepted = offer;
  keep(token);
  if (viewer.user && (named.user !== viewer.user || named.tenant !== viewer.tenant)) {
    // What one person saw or began must never go on under another's name.
    location.replace("#");
    location.reload();
    return;
  }
  Object.assign(viewer, named);
  accepted = token;
  next.resolve(token);
  session.dispatchEvent(new Event("accepted"));
}

export function dropToken(token) {
  if (token !== accepted) return;
  accepted = undefined;
  next = Promise.withResolvers();
  session.dispatchEvent(new Event("needed"));
}
