import { button } from "./buttons.js";
import { focusFirstControl, h, uniqueId } from "./elements.js";

/** A modal dialog, which leaves the page when it closes. The browser hands the focus back. */
export function openDialog(title, content, { closable = true } = {}) {
  const id = uniqueId();
  const body = h("div.dialog-body", {}, content);
  const dialog = h(
    "dialog",
    { "aria-labelledby": id, closedby: closable ? null : "none", onclose: () => dialog.remove() },
    h(
      "header",
      {},
      h("h2", { id }, title),
      closable && button("Close", () => dialog.close(), { symbol: "close", bare: true }),
    ),
    body,
  );
  document.body.append(dialog);
  dialog.showModal();
  focusFirstControl(body);
  return dialog;
}
