// A key presses the control on the page that names it in `aria-keyshortcuts`.

import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/elements.js";
import { table } from "../ui/values.js";
import { drawerIsOpen, setDrawer } from "./drawer.js";
import { go } from "./places.js";

const SHORTCUTS = [
  ["J K", "Open the next or previous row"],
  ["X", "Select the row, to claim several"],
  ["/", "Search"],
  ["F", "Filter"],
  ["T", "Take the next task"],
  ["C", "Claim or release"],
  ["A", "Reassign"],
  ["S", "Snooze"],
  ["E", "Change priority or due time"],
  ["1–9", "Choose a decision"],
  ["M", "Comment"],
  ["Ctrl Enter", "Send the form"],
  ["N", "New request"],
  ["I R", "Go to the inbox, or to my requests"],
  ["Esc", "Leave the field, then close the task"],
];

export function showShortcuts() {
  const rows = SHORTCUTS.map(([keys, effect]) => [keys.split(" ").map((key) => h("kbd", {}, key)), effect]);
  openDialog("Keyboard shortcuts", table(rows));
}

const takesText = (element) => element.matches("textarea, select, input:not([type=checkbox], [type=radio])");

/** Whether a key is the user's command to the page, and not text or the browser's own shortcut. */
export const isShortcut = (event) =>
  !(
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    takesText(event.target) ||
    document.querySelector("dialog[open]")
  );

function escape({ target }) {
  if (drawerIsOpen()) setDrawer(false);
  else if (takesText(target)) target.closest("section")?.focus();
  else go({ open: null });
}

export function listenForShortcuts() {
  addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      if (event.target.closest("form")) event.preventDefault();
      event.target.closest("form")?.requestSubmit();
    } else if (event.key === "Escape" && !document.querySelector("dialog[open]")) escape(event);
    else if (isShortcut(event) && !event.repeat) {
      const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
      if (!control) return;
      event.preventDefault();
      if (takesText(control)) control.focus();
      else control.click();
    }
  });
}
