// What a list or pane shows in place of its content.

import { h, redraw } from "./elements.js";
import { icon } from "./icons.js";

export const emptyState = (symbol, title, text, ...actions) =>
  h("div.empty", {}, icon(symbol), h("p.empty-title", {}, title), h("p", {}, text), actions);

export const skeleton = () =>
  h(
    "div.skeleton",
    { role: "img", "aria-label": "Loading" },
    Array.from({ length: 6 }, () => h("div")),
  );

export const notice = (tone, text, ...actions) =>
  h(`div.notice.${tone}`, {}, icon(tone === "good" ? "done" : "warning"), h("p", {}, text), actions);

/** A handler for the errors of whatever loads into `element`. Leaving a place aborts its loads. */
export const failureIn = (element) => (error) => {
  if (error.name !== "AbortError")
    redraw(element, emptyState("warning", "This could not be loaded", error.message));
};
