// Draws a field of any format, with its label, its help and a place for its error.
//
// A drawn field is `{ element, read, parts, fail }`. `parts` gives the fields inside it by their step of a
// JSON Pointer, which is how a violation finds its field.

import { memberOf, sameJson } from "../api/exact-json.js";
import { button } from "../ui/buttons.js";
import { focusFirstControl, h, redraw, uniqueId } from "../ui/elements.js";
import { field as describe } from "./descriptors.js";
import { INPUTS } from "./inputs.js";

const FILE_MEMBERS = [
  describe("uri", "Link", "SHORT_TEXT", { required: true, hints: { placeholder: "https://" } }),
  describe("name", "Name", "SHORT_TEXT"),
  describe("mimeType", "Media type", "SHORT_TEXT"),
  describe("size", "Size in bytes", "INTEGER"),
];

const changed = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/** An object's members, without a frame. `given` is undefined where each is to start from its own value. */
export function drawMembers(fields, given, place) {
  const members = fields.map((field) => {
    const value = given === undefined ? field.value : memberOf(given, field.key);
    const own = place.member(field.key);
    // A member that is left out keeps its default or the workflow's value, so emptying it has to send null.
    const empty = field.required || (field.value != null && own.takesNull) ? null : undefined;
    return { key: field.key, drawn: drawField(field, value, own), empty };
  });
  return {
    element: h(
      "div.fields",
      {},
      members.map(({ drawn }) => drawn.element),
    ),
    read: () =>
      Object.fromEntries(
        members
          .map(({ key, drawn, empty }) => [key, readOr(drawn, empty)])
          .filter(([, value]) => value !== undefined),
      ),
    parts: () => new Map(members.map(({ key, drawn }) => [key, drawn])),
  };
}

function readOr(drawn, empty) {
  const value = drawn.read();
  return value === undefined ? empty : value;
}

function group(field, value, place, fields = field.fields) {
  const element = h("div.group");
  let members;
  function show(wanted, given) {
    members = wanted ? drawMembers(fields, given, place) : undefined;
    const toggle = () => {
      show(!members);
      changed(element);
      focusFirstControl(element);
    };
    const label = `${members ? "Remove" : "Add"} ${field.label.toLowerCase()}`;
    redraw(
      element,
      members?.element,
      !field.required && button(label, toggle, { symbol: members ? "close" : "add", kind: "quiet" }),
    );
  }
  show(field.required || value != null, value ?? undefined);
  return { element, read: () => members?.read(), parts: () => members?.parts() };
}

function list(field, value, place) {
  const [item] = field.fields;
  const rows = new Set();
  const holder = h("div.items");
  const adder = button(
    `Add ${item.label.toLowerCase()}`,
    () => {
      focusFirstControl(add(item.value).element);
      changed(holder);
    },
    { symbol: "add", kind: "quiet" },
  );

  function add(given) {
    const drawn = drawField(item, given, place.item());
    const remove = () => {
      rows.delete(drawn);
      row.remove();
      adder.focus();
      changed(holder);
    };
    const row = h(
      "div.item",
      {},
      drawn.element,
      button(`Remove ${item.label.toLowerCase()}`, remove, { symbol: "close", bare: true }),
    );
    rows.add(drawn);
    holder.append(row);
    return drawn;
  }

  if (Array.isArray(value)) value.forEach(add);
  return {
    element: h("div", {}, holder, adder),
    read: () =>
      listOrNothing(
        field,
        [...rows].map((drawn) => readOr(drawn, null)),
      ),
    parts: () => new Map([...rows].map((drawn, index) => [String(index), drawn])),
  };
}

const listOrNothing = (field, items) =>
  items.length || field.required || field.value != null ? items : undefined;

function choices(field, value) {
  const chosen = (option) => Array.isArray(value) && value.some((each) => sameJson(each, option.value));
  const boxes = field.options.map((option) => h("input", { type: "checkbox", checked: chosen(option) }));
  return {
    element: h(
      "div.choices",
      {},
      field.options.map((option, index) => h("label", {}, boxes[index], option.label)),
    ),
    read: () =>
      listOrNothing(
        field,
        field.options.filter((_, index) => boxes[index].checked).map((option) => option.value),
      ),
  };
}

const SETS = {
  GROUP: group,
  LIST: list,
  MULTI_SELECT: choices,
  FILE: (field, value, place) => group(field, value, place, FILE_MEMBERS),
};

function drawField(field, value, place) {
  const [id, helpId, errorId] = [uniqueId(), uniqueId(), uniqueId()];
  const set = SETS[field.format];
  const control = (set ?? INPUTS[field.format] ?? INPUTS.JSON)(field, value, place);
  const help = field.description && h("p.help", { id: helpId }, field.description);
  const error = h("p.error", { id: errorId });
  const name = field.currency ? `${field.label} (${field.currency})` : field.label;
  const element = set
    ? h("fieldset.field", { tabindex: -1 }, h("legend", {}, name), help, control.element, error)
    : h("div.field", {}, h("label", { for: id }, name), control.element, help, error);
  const target = set ? element : control.element;
  Object.assign(element.dataset, { format: field.format, required: Boolean(field.required) });
  target.id = id;
  target.setAttribute("aria-describedby", help ? `${errorId} ${helpId}` : errorId);
  if (!set && field.required) target.ariaRequired = "true";

  function fail(message) {
    error.textContent = message;
    target.toggleAttribute("data-invalid", Boolean(message));
    if (!set) target.ariaInvalid = message ? "true" : null;
  }

  element.addEventListener("input", () => fail(""));
  return { element, read: control.read, parts: () => control.parts?.(), fail };
}
