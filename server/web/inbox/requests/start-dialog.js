// Starting a workflow from its form.

import { keyedCommand, query } from "../api/client.js";
import { field, FIELD_FRAGMENTS, FORM } from "../forms/descriptors.js";
import { payloadEditor } from "../forms/payload-editor.js";
import { submissionForm } from "../forms/submission.js";
import { go } from "../shell/places.js";
import { button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/elements.js";
import { emptyState } from "../ui/states.js";
import { toast } from "../ui/toasts.js";

const DEFINITIONS = `query ($after: String) {
  definitions(first: 200, after: $after) { nodes { key title } pageInfo { hasNextPage endCursor } }
}`;
const START_FORM = `query ($key: String!) { definition(key: $key) { key version title startForm { ${FORM} } } } ${FIELD_FRAGMENTS}`;
const CHECK = `query ($key: String!, $version: Int, $payload: JSON) {
  validateStart(key: $key, version: $version, payload: $payload) { violations { path message } }
}`;

const SUBJECT = field("subject", "Subject", "GROUP", {
  description: "The record in your own system that this is about. Some workflows need one, with its version.",
  fields: [
    field("type", "Kind", "SHORT_TEXT", { required: true, hints: { placeholder: "contract" } }),
    field("key", "Id", "SHORT_TEXT", { required: true }),
    field("version", "Version", "SHORT_TEXT"),
  ],
});

async function allDefinitions(after) {
  const { nodes, pageInfo } = (await query(DEFINITIONS, { after })).definitions;
  return pageInfo.hasNextPage ? [...nodes, ...(await allDefinitions(pageInfo.endCursor))] : nodes;
}

function askForStart({ key, version, title, startForm }) {
  const about = payloadEditor({ fields: [SUBJECT] });
  const form = submissionForm({
    editor: payloadEditor(startForm),
    below: about.element,
    label: "Submit request",
    check: async (payload) => (await query(CHECK, { key, version, payload })).validateStart.violations,
    async send(payload) {
      const { subject } = about.read();
      const missing = Object.keys(subject ?? {}).filter((name) => subject[name] === null);
      about.mark(missing.map((name) => ({ path: `/subject/${name}` })));
      if (missing.length) throw new Error("The subject is incomplete.");
      const { workflow } = await keyedCommand(
        "workflowStart",
        { key, version, payload, subject },
        "workflow { id }",
      );
      dialog.close();
      toast("Your request is on its way.");
      go({ view: "requests", open: workflow.id });
    },
  });
  const dialog = openDialog(title, form);
}

export async function startRequest() {
  const definitions = await allDefinitions();
  const pick = (key) => async () => {
    const { definition } = await query(START_FORM, { key });
    dialog.close();
    askForStart(definition);
  };
  const dialog = openDialog(
    "New request",
    definitions.length
      ? h(
          "div.menu",
          {},
          definitions.map(({ key, title }) => button(title, pick(key), { symbol: "sent", kind: "nav-item" })),
        )
      : emptyState("sent", "Nothing to request yet", "No workflow has been published."),
  );
}
