// Data for reading, laid out by its field descriptors.

import { isNumber, memberOf, sameJson } from "../api/exact-json.js";
import { inWords } from "./badges.js";
import { h } from "./elements.js";
import { fullDate, fullTime } from "./times.js";

const MOST_DECIMALS = 100;

const isObject = (value) => value != null && Object.getPrototypeOf(value) === Object.prototype;

function money(value, currency) {
  const digits = JSON.stringify(value);
  const plain = /^-?\d{1,300}(?:\.(\d*?)0*)?$/.exec(digits);
  const decimals = plain?.[1]?.length ?? 0;
  if (!plain || decimals > MOST_DECIMALS || !/^[A-Z]{3}$/.test(currency)) return `${digits} ${currency}`;
  const style = { style: "currency", currency };
  const usual = new Intl.NumberFormat(undefined, style).resolvedOptions().maximumFractionDigits;
  // Given as text, the amount is formatted without passing through a double.
  return new Intl.NumberFormat(undefined, {
    ...style,
    maximumFractionDigits: Math.max(usual, decimals),
  }).format(digits);
}

function file({ uri, name }) {
  const safe = /^https?:\/\//i.test(uri);
  return safe
    ? h("a", { href: uri, title: uri, target: "_blank", rel: "noreferrer" }, name || uri)
    : [name, uri].filter(Boolean).join(" · ");
}

function plainly(value) {
  if (typeof value === "string") return value;
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return isNumber(value) ? JSON.stringify(value) : h("pre", {}, JSON.stringify(value, null, 2));
}

function shown(field, value) {
  if (value == null || value === "" || (Array.isArray(value) && !value.length))
    return h("span.muted", {}, "None");
  const label = (each) =>
    field.options.find((option) => sameJson(option.value, each))?.label ?? plainly(each);
  const { format } = field;
  if (format === "MONEY" && isNumber(value)) return money(value, field.currency);
  if (format === "DATE" && typeof value === "string") return fullDate(value);
  if (format === "DATETIME" && typeof value === "string") return fullTime(value);
  if (format === "SINGLE_SELECT") return label(value);
  if (format === "MULTI_SELECT" && Array.isArray(value))
    return value.map((each) => h("span.badge", {}, label(each)));
  if (format === "FILE" && isObject(value)) return file(value);
  if (format === "GROUP" && isObject(value)) return valueTable(field.fields, value);
  if (format === "LIST" && Array.isArray(value))
    return h(
      "ul.value-list",
      {},
      value.map((item) => h("li", {}, shown(field.fields[0], item))),
    );
  return plainly(value);
}

/** Pairs of a label and what to show beside it. A pair that is false is left out. */
export const table = (pairs) =>
  h(
    "dl.values",
    {},
    pairs.filter(Boolean).map(([label, content]) => [h("dt", {}, label), h("dd", {}, content)]),
  );

/** An object's members: those that `fields` describe, then any others. */
export function valueTable(fields, object) {
  if (!isObject(object)) return plainly(object);
  const described = new Set(fields.map((field) => field.key));
  const others = Object.keys(object).filter((key) => !described.has(key));
  const all = [...fields, ...others.map((key) => ({ key, label: inWords(key) }))];
  return table(all.map((field) => [field.label, shown(field, memberOf(object, field.key))]));
}
