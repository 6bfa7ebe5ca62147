// The rows of a list. They are updated in place, so that focus and scrolling survive live changes.

import { currentPlace, go, linkTo, onNavigation } from "../shell/places.js";
import { isShortcut } from "../shell/shortcuts.js";
import { button } from "../ui/buttons.js";
import { h, redraw } from "../ui/elements.js";
import { skeleton } from "../ui/states.js";

const STEPS = { j: 1, k: -1 };
const ARROWS = { ArrowDown: 1, ArrowUp: -1 };

/** Says "finished" when the user is done with the open item, so that the list can move on to the next. */
export const openItem = new EventTarget();

/** `content` draws an item inside its link, and `before` a control in front of that. */
export function rowList({ content, before = () => null, signal }) {
  const [list, foot] = [h("ul.rows"), h("div.list-foot", {}, skeleton())];
  const element = h("div.scroller", {}, list, foot);
  const rows = new Map();
  let ids = [];
  let more = false;
  /** Where the open item is, or was before it left the list. */
  let openIndex = 0;
  let lastOpen = null;

  const linkOf = (id) => rows.get(id)?.element.querySelector("a");

  function markOpen() {
    const { open } = currentPlace();
    if (rows.has(open)) openIndex = ids.indexOf(open);
    // One row is a tab stop, and the arrow keys reach the others.
    const stop = ids[Math.min(openIndex, ids.length - 1)];
    for (const [id, row] of rows) {
      linkOf(id).ariaCurrent = id === open ? "true" : null;
      for (const control of row.element.children) control.tabIndex = id === stop ? 0 : -1;
    }
  }

  function openRow(id) {
    go({ open: id ?? null }, { replace: true });
    linkOf(id)?.focus();
  }

  function step(by) {
    const { open } = currentPlace();
    const from = rows.has(open) ? openIndex : openIndex - (by > 0 || !open ? by : 0);
    const id = ids[Math.max(0, Math.min(from + by, ids.length - 1))];
    if (id) openRow(id);
    if (id === ids.at(-1) && more) more();
  }

  function update(item) {
    const row = rows.get(item.id) ?? { element: h("li.row") };
    rows.set(item.id, row);
    if (row.item === item) return;
    row.item = item;
    redraw(
      row.element,
      before(item),
      h("a", { href: linkTo({ open: item.id }), "data-name": "row" }, content(item)),
    );
  }

  function show(items, loadMore, emptyState) {
    const focused = document.activeElement;
    const focusedIndex = [...list.children].findIndex((row) => row.contains(focused));
    [ids, more] = [items.map(({ id }) => id), loadMore];
    const kept = new Set(ids);
    for (const [id, row] of rows) {
      if (kept.has(id)) continue;
      row.element.remove();
      rows.delete(id);
    }
    items.forEach(update);
    let place = list.firstChild;
    for (const { element: row } of ids.map((id) => rows.get(id))) {
      if (row === place) place = place.nextSibling;
      else list.insertBefore(row, place);
    }
    redraw(foot, more ? button("Show more", more) : !items.length && emptyState);
    markOpen();
    if (focusedIndex >= 0 && !list.contains(document.activeElement)) {
      const heir = focused.isConnected ? focused : linkOf(ids[Math.min(focusedIndex, ids.length - 1)]);
      heir?.focus({ preventScroll: true });
    }
  }

  function onKey(event) {
    const inList = list.contains(event.target);
    const by = STEPS[event.key] ?? (inList && ARROWS[event.key]);
    if (!isShortcut(event)) return;
    if (by) step(by);
    else if (event.key === "x")
      (event.target.closest(".row") ?? rows.get(currentPlace().open)?.element)
        ?.querySelector("input")
        ?.click();
    else return;
    event.preventDefault();
  }

  function moveOn() {
    const others = ids.filter((id) => id !== currentPlace().open);
    // Where the list is out of sight, as on a phone, the user goes back to it.
    const next = element.checkVisibility() ? others[Math.min(openIndex, others.length - 1)] : null;
    // An answer can come late, when the user has already begun a search.
    const busyElsewhere = document.activeElement.closest(".tools :focus");
    openRow(next);
    busyElsewhere?.focus();
  }

  function onPlace() {
    const { open } = currentPlace();
    markOpen();
    if (!open) linkOf(lastOpen)?.focus();
    lastOpen = open;
  }

  lastOpen = currentPlace().open;
  addEventListener("keydown", onKey, { signal });
  openItem.addEventListener("finished", moveOn, { signal });
  onNavigation(onPlace, signal);
  list.addEventListener("click", ({ target }) => {
    if (target.closest("a[aria-current]")) document.getElementById("pane").focus();
  });
  return { element, foot, show };
}
