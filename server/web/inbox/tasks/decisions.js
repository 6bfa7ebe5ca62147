// Choosing a decision, filling in its form and sending it.

import { keyedCommand, query } from "../api/client.js";
import { payloadEditor } from "../forms/payload-editor.js";
import { submissionForm } from "../forms/submission.js";
import { openItem } from "../lists/rows.js";
import { button } from "../ui/buttons.js";
import { focusFirstControl, h, redraw } from "../ui/elements.js";
import { section } from "../ui/panes.js";
import { explain } from "../ui/refusals.js";
import { notice } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { valueTable } from "../ui/values.js";
import { draftKeeper } from "./drafts.js";

const CHECK = `query ($id: ID!, $decision: String, $payload: JSON) {
  validateCompletion(taskId: $id, decision: $decision, payload: $payload) { violations { path message } }
}`;

export function decisionPanel(task, act, signal) {
  const [holder, warning, outcome] = [h("div"), h("div", { role: "status" }), h("div")];
  const drafts = draftKeeper(task, startAfresh, signal);
  /** Forms that were looked at keep what was typed in them. */
  const forms = new Map();
  /** The version on screen when the review began. It never follows the task's by itself. */
  let reviewed = task.subject?.version;

  async function complete({ name, label }, payload) {
    const input = { decision: name, payload, expectedAssignment: task.assignment };
    if (task.requiresSubjectVersion) input.reviewedSubjectVersion = reviewed;
    try {
      await act(keyedCommand, "taskComplete", input);
    } catch (error) {
      if (panel.checkVisibility()) throw error;
      // The form has gone, with its place for errors.
      return toast(explain(error));
    }
    drafts.stop();
    toast(`${label}: ${task.title}`);
    if (!signal.aborted) openItem.dispatchEvent(new Event("finished"));
  }

  function formOf(decision) {
    const draft = task.draft?.decision === decision.name ? task.draft.payload : null;
    const editor = payloadEditor(decision.form, draft ?? undefined);
    const form = submissionForm({
      editor,
      label: decision.label,
      send: (payload) => complete(decision, payload),
      check: async (payload) =>
        (await query(CHECK, { id: task.id, decision: decision.name, payload })).validateCompletion.violations,
    });
    form.addEventListener("input", () => drafts.save(decision.name, editor.read()));
    return form;
  }

  function choose(decision) {
    if (!forms.has(decision)) forms.set(decision, formOf(decision));
    const form = forms.get(decision);
    tabs.forEach((tab, index) => (tab.ariaPressed = String(task.decisions[index] === decision)));
    form.querySelector(".form-actions").append(drafts.element);
    holder.replaceChildren(form);
  }

  function startAfresh() {
    const [decision] = [...forms].find(([, form]) => form.isConnected);
    task.draft = null;
    forms.clear();
    choose(decision);
    focusFirstControl(holder);
  }

  const tabs = task.decisions.map((decision, index) => {
    const pick = () => {
      choose(decision);
      focusFirstControl(holder);
    };
    return button(decision.label, pick, { kind: "tab", key: index < 9 ? String(index + 1) : null });
  });
  const chooser = h(
    "div.tabs",
    { role: "group", "aria-label": "Decisions", hidden: tabs.length === 1 },
    tabs,
  );
  const panel = section("Decision", h("div.card", {}, chooser, warning, holder));

  function update() {
    const { completion, subject } = task;
    const accept = () => {
      reviewed = subject.version;
      update();
    };
    const stale = task.requiresSubjectVersion && subject.version !== reviewed;
    panel.hidden = !task.actions.includes("COMPLETE");
    redraw(
      warning,
      stale &&
        notice(
          "caution",
          `This is now about version ${subject.version}. You began with version ${reviewed}.`,
          button(`I have reviewed version ${subject.version}`, accept),
        ),
    );
    const sent = task.status === "COMPLETED" && completion?.payload;
    const fields = task.decisions.find(({ name }) => name === completion?.decision)?.form.fields;
    redraw(outcome, sent && section("Sent with the decision", valueTable(fields, sent)));
  }

  choose(task.decisions.find(({ name }) => name === task.draft?.decision) ?? task.decisions[0]);
  return { element: h("div", {}, panel, outcome), update };
}
