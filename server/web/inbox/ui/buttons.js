import { h } from "./elements.js";
import { icon } from "./icons.js";
import { explain } from "./refusals.js";
import { toast } from "./toasts.js";

/** Runs one action at a time. Disabling the control instead would take the keyboard's focus from it. */
export async function whileBusy(control, action) {
  if (control.ariaDisabled) return;
  control.ariaDisabled = "true";
  try {
    await action();
  } finally {
    control.ariaDisabled = null;
  }
}

/** `key` is a shortcut that presses it. `bare` shows the icon alone. If the action fails, a toast says why. */
export function button(label, action, { symbol, key, kind = "plain", bare = false, name = label } = {}) {
  const control = h(
    `button.button.${bare ? "bare" : kind}`,
    {
      type: "button",
      title: key ? `${label} (${key.toUpperCase()})` : bare && label,
      "aria-label": bare && label,
      "aria-keyshortcuts": key,
      "data-name": name,
      onclick: () => whileBusy(control, action).catch((error) => toast(explain(error))),
    },
    symbol && icon(symbol),
    !bare && h("span", {}, label),
  );
  return control;
}
