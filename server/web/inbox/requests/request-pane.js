// One workflow, as its starter sees it.

import { command, query } from "../api/client.js";
import { subscribe } from "../api/subscriptions.js";
import { field, FIELD_FRAGMENTS } from "../forms/descriptors.js";
import { askFor } from "../forms/submission.js";
import { linkTo } from "../shell/places.js";
import { subjectName } from "../tasks/task-summary.js";
import { inWords, statusBadge, statusIcon } from "../ui/badges.js";
import { button } from "../ui/buttons.js";
import { h, redraw } from "../ui/elements.js";
import { icon } from "../ui/icons.js";
import { openPane, section, unavailable } from "../ui/panes.js";
import { failureIn, notice } from "../ui/states.js";
import { fullTime } from "../ui/times.js";
import { valueTable } from "../ui/values.js";

const CHANGING = `title status outcome failureReason currentSteps createdAt endedAt result actions
  subject { type key version } tasks(first: 200) { nodes { id title status } }`;
const REQUEST = `query ($id: ID!) {
  workflow(id: $id) { ${CHANGING} definitionKey startPayload definition { title startForm { fields { ...Fields } } } }
} ${FIELD_FRAGMENTS}`;
const CHANGED = `subscription ($id: ID!) { workflowChanged(id: $id) { ${CHANGING} } }`;

export function progress({ status, outcome, currentSteps, definitionKey }) {
  if (status === "RUNNING" && definitionKey === "adhoc") return "Waiting for a decision";
  if (status === "RUNNING" && currentSteps.length)
    return `Waiting at: ${currentSteps.map(inWords).join(", ")}`;
  return inWords(outcome ?? status);
}

function cancel(id) {
  askFor({
    title: "Cancel this request?",
    intro: "Its open tasks end with it. This cannot be undone.",
    fields: [field("reason", "Reason", "LONG_TEXT")],
    label: "Cancel request",
    send: ({ reason }) => command("workflowCancel", { id, reason }),
  });
}

function taskLink({ id, title, status }) {
  const href = linkTo({ view: status === "OPEN" ? "inbox" : "all", open: id });
  return h(
    "li",
    {},
    h(
      "a.nav-item",
      { href, "data-name": id },
      statusIcon(status),
      h("span", {}, title),
      h("span.count", {}, inWords(status)),
    ),
  );
}

function details(request) {
  const fields = request.definition?.startForm.fields ?? [];
  const { result, startPayload, tasks } = request;
  // A single task's start payload is the task itself, which is listed below.
  const submitted = request.definitionKey !== "adhoc" && startPayload;
  return [
    h("h1", {}, request.title),
    h(
      "div.facts",
      {},
      statusBadge(request.status, progress(request)),
      h("span.badge", {}, icon("sent"), `Started ${fullTime(request.createdAt)}`),
      request.endedAt && h("span.badge", {}, icon("clock"), `Ended ${fullTime(request.endedAt)}`),
      request.subject && h("span.badge", {}, icon("view"), subjectName(request.subject)),
    ),
    request.status === "FAILED" &&
      notice(
        "bad",
        `This request is stuck until an administrator retries it. Reason: ${request.failureReason}`,
      ),
    result !== null && section("Result", valueTable([], result)),
    submitted && section("Submitted", valueTable(fields, submitted)),
    tasks.nodes.length > 0 && section("Tasks that you can see", h("ul", {}, tasks.nodes.map(taskLink))),
  ];
}

export async function showRequest(element, id, signal) {
  const { crumb, actions, body } = openPane(element);
  try {
    const { workflow } = await query(REQUEST, { id }, signal);
    const next = (changed) => {
      const may = (action) => changed?.actions.includes(action);
      redraw(body, changed ? details({ ...workflow, ...changed }) : unavailable("request"));
      redraw(
        actions,
        may("RETRY") && button("Retry", () => command("workflowRetry", { id })),
        may("CANCEL") && button("Cancel request", () => cancel(id), { symbol: "cancelled", kind: "quiet" }),
      );
    };
    crumb.textContent = workflow?.definition?.title ?? "Request";
    next(workflow);
    if (workflow)
      subscribe({ query: CHANGED, variables: () => ({ id }), next, failed: failureIn(body), signal });
  } catch (error) {
    failureIn(body)(error);
  }
}
