// One task, kept current. Only what changed is drawn again, so nobody's typing is disturbed.

import { query } from "../api/client.js";
import { subscribe } from "../api/subscriptions.js";
import { inWords } from "../ui/badges.js";
import { h, redraw } from "../ui/elements.js";
import { openPane, section, unavailable } from "../ui/panes.js";
import { failureIn } from "../ui/states.js";
import { valueTable } from "../ui/values.js";
import { activity } from "./activity.js";
import { decisionPanel } from "./decisions.js";
import { draftsSettled } from "./drafts.js";
import { actionButtons } from "./task-actions.js";
import { CHANGING, TASK, TASK_CHANGED } from "./task-queries.js";
import { facts, standing } from "./task-summary.js";

export async function showTask(element, id, signal) {
  const pane = openPane(element);
  try {
    await draftsSettled(id);
    const { task } = await query(TASK, { id }, signal);
    if (task) follow(pane, task, signal);
    else redraw(pane.body, unavailable("task"));
  } catch (error) {
    failureIn(pane.body)(error);
  }
}

function follow({ crumb, actions, body }, task, signal) {
  // A decision without a label of its own comes with its name, which was written for programs.
  for (const decision of task.decisions)
    if (decision.label === decision.name) decision.label = inWords(decision.name);
  const [notices, summary] = [h("div.notices", { role: "status" }), h("div.facts")];

  /** Runs a command on this task. A refusal carries the current task too, and that is shown either way. */
  async function act(run, name, input) {
    try {
      const answer = await run(name, { id: task.id, ...input }, `task { ${CHANGING} }`);
      update(answer.task);
      return answer;
    } catch (error) {
      if (error.answer) update(error.answer.task);
      throw error;
    }
  }

  const decisions = decisionPanel(task, act, signal);
  const timeline = activity(task, act, signal);

  function update(changed) {
    if (signal.aborted || changed?.version < task.version) return;
    if (!changed) {
      redraw(actions);
      redraw(body, unavailable("task"));
      return;
    }
    Object.assign(task, changed);
    redraw(actions, actionButtons(task, act));
    redraw(notices, standing(task));
    redraw(summary, facts(task));
    decisions.update();
    timeline.update();
  }

  crumb.textContent =
    task.definitionKey === "adhoc" ? "Task" : `${inWords(task.definitionKey)} › ${inWords(task.step)}`;
  redraw(
    body,
    h("h1", {}, task.title),
    task.description && h("p.description", {}, task.description),
    summary,
    notices,
    task.dataFields.length > 0 && section("Details", valueTable(task.dataFields, task.data)),
    decisions.element,
    timeline.element,
  );
  update(task);
  subscribe({
    query: TASK_CHANGED,
    variables: () => ({ id: task.id }),
    next: update,
    failed: failureIn(body),
    signal,
  });
}
