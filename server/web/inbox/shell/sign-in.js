// Where tokens come from: the address, the application that frames the page, or the user.

import { offerToken, session, viewer } from "../api/session.js";
import { field } from "../forms/descriptors.js";
import { payloadEditor } from "../forms/payload-editor.js";
import { submissionForm } from "../forms/submission.js";
import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/elements.js";
import { onNavigation, takeTokenFromAddress } from "./places.js";

const KEPT = "taskinbox.token";
const HOST_PATIENCE_MS = 3000;

export const framed = window.parent !== window;

// A frame keeps nothing: its host may have signed someone else in by the time it loads again.
const keep = (token) => framed || sessionStorage.setItem(KEPT, token);

let dialog, asking;

export const useToken = (token) => offerToken(token, keep);

export function signOut() {
  sessionStorage.removeItem(KEPT);
  location.replace("#");
  location.reload();
}

function askUser(reason) {
  if (dialog?.open) return;
  const form = submissionForm({
    editor: payloadEditor({ fields: [field("token", "Access token", "SHORT_TEXT", { required: true })] }),
    label: "Sign in",
    async send({ token }) {
      if (!token) throw new Error("Paste a token first.");
      await useToken(token.trim().replace(/^Bearer\s+/i, ""));
    },
  });
  form.querySelector("input").type = "password";
  const text = viewer.user
    ? "Your session has ended. Paste a new token to go on where you were."
    : "Paste a token from your identity provider, or one made with “taskinbox token”.";
  dialog = openDialog(
    "Sign in to taskinbox",
    [reason && h("p.error", {}, reason), h("p.muted", {}, text), form],
    { closable: false },
  );
  dialog.classList.add("sign-in");
}

function needToken(reason) {
  if (!framed) return askUser(reason);
  if (asking) return;
  const askHost = () => window.parent.postMessage({ type: "taskinbox:token-request" }, "*");
  askHost();
  asking = setInterval(() => {
    askHost();
    askUser(reason);
  }, HOST_PATIENCE_MS);
}

const tryToken = (token) => useToken(token).catch((error) => needToken(error.message));

export function provideTokens() {
  session.addEventListener("needed", () => needToken());
  session.addEventListener("accepted", () => {
    asking = clearInterval(asking);
    dialog?.close();
  });
  // The server's frame-ancestors policy lets only the allowed origins be this page's parent.
  addEventListener("message", ({ source, data }) => {
    if (framed && source === window.parent && data?.type === "taskinbox:token") tryToken(String(data.token));
  });
  onNavigation(() => {
    const token = takeTokenFromAddress();
    if (token) tryToken(token);
  });
  const token = takeTokenFromAddress() || (!framed && sessionStorage.getItem(KEPT));
  if (token) tryToken(token);
  else needToken();
}
