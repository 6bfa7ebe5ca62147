// A whole payload: drawn from a `Form` of the API, read back, and marked with its violations.

import { h } from "../ui/elements.js";
import { field } from "./descriptors.js";
import { drawMembers } from "./fields.js";
import { Unfinished } from "./inputs.js";
import { rootPlace } from "./schema-places.js";

const REQUIRED = "A value is required.";

function* within(drawn) {
  for (const part of drawn.parts()?.values() ?? []) {
    yield part;
    yield* within(part);
  }
}

/** The field that a JSON Pointer names, or the nearest one around it. */
function fieldAt(root, pointer) {
  let found = root;
  for (const step of pointer.split("/").slice(1)) {
    const part = found.parts()?.get(step.replaceAll("~1", "/").replaceAll("~0", "~"));
    if (!part) break;
    found = part;
  }
  return found;
}

/** An object that declares no members is typed as JSON. */
function drawOpenObject(draft) {
  const drawn = drawMembers([field("data", "Data", "JSON")], { data: draft }, rootPlace());
  return { ...drawn, read: () => drawn.read().data ?? {} };
}

/** `schema` is null where the payload must be null. `draft` takes the place of the fields' own values. */
export function payloadEditor({ fields, schema }, draft) {
  const open = schema && !fields.length && schema.additionalProperties !== false;
  const root = open ? drawOpenObject(draft) : drawMembers(fields, draft, rootPlace(schema));
  const unfinished = () => [...within(root)].filter((part) => part.read() instanceof Unfinished);
  return {
    element: schema === null ? h("div.fields") : root.element,
    read: () => (schema === null ? null : root.read()),
    isFinished: () => !unfinished().length,

    /** Puts each violation under its field, and gives the messages of those that have none. */
    mark(violations) {
      const messages = new Map();
      const general = [];
      for (const { path, message } of violations) {
        const part = fieldAt(root, path);
        if (part === root) general.push(message);
        else messages.set(part, part.read() === undefined ? REQUIRED : message);
      }
      for (const part of unfinished()) messages.set(part, part.read().message);
      for (const part of within(root)) part.fail(messages.get(part) ?? "");
      return general;
    },
  };
}
