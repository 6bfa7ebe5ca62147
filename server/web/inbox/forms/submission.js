// A form around an editor: sends it once, and says what is wrong where it is wrong.

import { whileBusy } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { h, redraw } from "../ui/elements.js";
import { explain } from "../ui/refusals.js";
import { notice } from "../ui/states.js";
import { payloadEditor } from "./payload-editor.js";

/**
 * `send` gets the payload, and throws to refuse it. `check` gives a payload's violations without sending it,
 * so that someone who mistyped a number hears of all other faults at the same time.
 */
export function submissionForm({ editor, label, send, check = () => [], below, beside }) {
  const problem = h("div.problem", { role: "alert" });
  const submit = h("button.button.primary", { type: "submit", title: `${label} (Ctrl+Enter)` }, label);

  function refuse(violations, message) {
    const general = editor.mark(violations);
    const first = form.querySelector("[data-invalid]");
    const text = general.join(" ") || (first ? "" : message);
    redraw(problem, text && notice("bad", text));
    first?.focus();
  }

  async function attempt() {
    redraw(problem);
    try {
      if (!editor.isFinished()) return refuse(await check(editor.read()));
      editor.mark([]);
      await send(editor.read());
    } catch (error) {
      refuse(error.violations ?? [], explain(error));
    }
  }

  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(submit, attempt);
  };
  const form = h(
    "form",
    { novalidate: true, onsubmit },
    editor.element,
    below,
    problem,
    h("div.form-actions", {}, submit, beside),
  );
  return form;
}

/** A dialog that asks for some of the page's own fields, and closes once `send` has succeeded. */
export function askFor({ title, intro, fields = [], label, send, beside }) {
  const editor = payloadEditor({ fields });
  const form = submissionForm({
    editor,
    label,
    beside,
    async send(values) {
      const missing = fields
        .filter(({ key }) => values[key] === null)
        .map(({ key }) => ({ path: `/${key}` }));
      if (missing.length) throw Object.assign(new Error(), { violations: missing });
      await send(values);
      dialog.close();
    },
  });
  const dialog = openDialog(title, [intro && h("p.muted", {}, intro), form]);
  return dialog;
}
