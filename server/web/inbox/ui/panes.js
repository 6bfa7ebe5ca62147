// The frame that a task and a request share.

import { go } from "../shell/places.js";
import { button } from "./buttons.js";
import { h, redraw } from "./elements.js";
import { emptyState, skeleton } from "./states.js";

/** Shows a loading pane, and gives its parts to fill. */
export function openPane(element) {
  const [crumb, actions, body] = [h("span.crumb"), h("div.actions"), h("div.pane-body", {}, skeleton())];
  const back = button("Back to the list", () => go({ open: null }), { symbol: "back", bare: true });
  back.classList.add("phone-only");
  redraw(element, h("header.bar", {}, back, crumb, actions), h("div.scroller", { tabindex: 0 }, body));
  if (!document.getElementById("list").checkVisibility()) element.focus();
  return { crumb, actions, body };
}

export const section = (title, ...content) => h("div.section", {}, h("h2", {}, title), content);

export const unavailable = (what) =>
  emptyState(
    "cancelled",
    `This ${what} is not available to you`,
    "It may have been given to someone else, or removed.",
  );
