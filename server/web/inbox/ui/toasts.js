import { h } from "./elements.js";

const SHOWN_MS = 6000;

export function toast(text) {
  const element = h("p.toast", {}, text);
  document.getElementById("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), SHOWN_MS);
}
