// The only way in which the page is built. Strings become text nodes, so users' text stays text.

let lastId = 0;

export const uniqueId = () => `id-${++lastId}`;

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.row.unread", { href, onclick }, "Text")`. Attributes and children that are false or null are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** Replaces an element's children, and puts the focus back on the control with the same `data-name`. */
export function redraw(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...present(children));
  if (!focused || focused === document.activeElement) return;
  const same = [...element.querySelectorAll("[data-name]")].find(
    (each) => each.dataset.name === focused.dataset.name,
  );
  (same ?? element.closest("[tabindex]"))?.focus({ preventScroll: true });
}

export const focusFirstControl = (element) =>
  element.querySelector("input, select, textarea, button")?.focus();
