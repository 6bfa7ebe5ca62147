import { setDrawer } from "../shell/drawer.js";
import { button } from "../ui/buttons.js";
import { h } from "../ui/elements.js";

export function listHeader(title, ...actions) {
  const menu = button("Menu", () => setDrawer(true), { symbol: "menu", bare: true });
  menu.classList.add("narrow-only");
  return h("header.bar", {}, menu, h("h1", {}, title), actions);
}
