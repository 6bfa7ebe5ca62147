// The controls for single values. Each is `{ element, read }`, and `read` gives undefined when it is empty.

import { isNumber, parseExactly, sameJson } from "../api/exact-json.js";
import { h } from "../ui/elements.js";
import { wallClock, withOffset } from "../ui/times.js";

const DECIMAL_MARK = (1.5).toLocaleString().includes(",") ? "," : ".";

/** What was typed and makes no value yet. A draft keeps the text, marked so that it is never taken for a value. */
export class Unfinished {
  constructor(message, text) {
    Object.assign(this, { message, text });
  }

  toJSON() {
    return this.text ? { unfinishedText: this.text } : null;
  }
}

function typed(element, value, show, parse) {
  element.value = value == null ? "" : (value.unfinishedText ?? show(value));
  const shown = element.value;
  return {
    element,
    read() {
      if (element.validity.badInput) return new Unfinished("Fill in every part, or clear them all.");
      if (!element.value.trim()) return undefined;
      const parsed = parse(element.value);
      // A control may show less than it was given, such as a time without its seconds.
      return element.value === shown && !(parsed instanceof Unfinished) ? value : parsed;
    },
  };
}

const placeholderOf = ({ hints }) => (typeof hints.placeholder === "string" ? hints.placeholder : null);
const line = (field, more) =>
  h("input", { type: "text", autocomplete: "off", placeholder: placeholderOf(field), ...more });
const area = (field, more) => h("textarea", { rows: 3, placeholder: placeholderOf(field), ...more });

function parseNumber(text) {
  // The other mark is refused, not guessed at: 1,200 is over a thousand in London and just over one in Berlin.
  const parts = new RegExp(
    `^(?:\\+|(-))?(?=[${DECIMAL_MARK}]?\\d)(\\d*)(?:[${DECIMAL_MARK}](\\d*))?(e[+-]?\\d+)?$`,
    "i",
  ).exec(text.trim());
  if (!parts) return new Unfinished(`Must be a number, such as 1200${DECIMAL_MARK}50.`, text);
  const [, sign = "", whole, fraction, exponent = ""] = parts;
  return JSON.rawJSON(
    `${sign}${whole.replace(/^0+/, "") || "0"}${fraction ? `.${fraction}` : ""}${exponent}`,
  );
}

// Not type=number: that would pass the digits through a double.
const number = (inputmode) => (field, value) =>
  typed(
    line(field, { inputmode }),
    value,
    (each) => (isNumber(each) ? JSON.stringify(each) : String(each)).replace(".", DECIMAL_MARK),
    parseNumber,
  );

function parseJson(text) {
  try {
    return parseExactly(text);
  } catch {
    return new Unfinished('Must be JSON, such as {"name": "value"}.', text);
  }
}

function checkbox(field, value) {
  const element = h("input", { type: "checkbox", checked: value === true });
  let answered = field.required || value != null;
  element.addEventListener("input", () => (answered = true));
  return { element, read: () => (answered ? element.checked : undefined) };
}

function select(field, value) {
  const choices = field.options.map((option) =>
    h("option", { selected: sameJson(option.value, value) }, option.label),
  );
  const element = h(
    "select",
    {},
    h("option", { value: "" }, field.required ? "Choose…" : (placeholderOf(field) ?? "None")),
    choices,
  );
  return { element, read: () => field.options[element.selectedIndex - 1]?.value };
}

const asIs = (text) => text;

export const INPUTS = {
  SHORT_TEXT: (field, value) => typed(line(field), value, String, asIs),
  LONG_TEXT: (field, value) => typed(area(field), value, String, asIs),
  INTEGER: number("numeric"),
  DECIMAL: number("decimal"),
  MONEY: number("decimal"),
  BOOLEAN: checkbox,
  DATE: (field, value) => typed(line(field, { type: "date", max: "9999-12-31" }), value, String, asIs),
  DATETIME: (field, value) =>
    typed(line(field, { type: "datetime-local", max: "9999-12-31T23:59" }), value, wallClock, withOffset),
  SINGLE_SELECT: select,
  JSON: (field, value) =>
    typed(
      area(field, { class: "code", spellcheck: "false" }),
      value,
      (each) => JSON.stringify(each, null, 2),
      parseJson,
    ),
};
