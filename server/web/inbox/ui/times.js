import { h } from "./elements.js";

const MINUTE = 60_000;
const UNITS = [
  ["year", 525_600],
  ["month", 43_800],
  ["day", 1440],
  ["hour", 60],
  ["minute", 1],
];
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });

function formatted(text, options) {
  const moment = new Date(text);
  return Number.isNaN(moment.getTime()) ? text : moment.toLocaleString(undefined, options);
}

export const fullTime = (text) => formatted(text, { dateStyle: "medium", timeStyle: "short" });

/** A date has no zone. JavaScript reads it as UTC, so in any other zone it could show a day early. */
export const fullDate = (text) => formatted(text, { dateStyle: "medium", timeZone: "UTC" });

function fromNow(text) {
  const minutes = (new Date(text) - Date.now()) / MINUTE;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(minutes) >= size * 0.98) ?? [];
  return unit ? relative.format(Math.round(minutes / size), unit) : "now";
}

function tick(element) {
  const due = element.classList.contains("due");
  element.textContent = `${due ? "Due " : ""}${fromNow(element.dateTime)}`;
  element.classList.toggle("overdue", due && new Date(element.dateTime) < Date.now());
  return element;
}

export const timeAgo = (text) => tick(h("time", { datetime: text, title: fullTime(text) }));
export const timeDue = (text) => tick(h("time.due", { datetime: text, title: fullTime(text) }));

setInterval(() => document.querySelectorAll("time").forEach(tick), MINUTE / 2);

/** What a datetime-local input shows for a moment. */
export function wallClock(text) {
  const moment = new Date(text);
  if (Number.isNaN(moment.getTime())) return "";
  return new Date(moment - moment.getTimezoneOffset() * MINUTE).toISOString().slice(0, 16);
}

/** The reverse, with the offset that the user's zone has on that day. */
export function withOffset(local) {
  const ahead = -new Date(local).getTimezoneOffset();
  const offset = new Date(Math.abs(ahead) * MINUTE).toISOString().slice(11, 16);
  return `${wallClock(local)}:00${ahead < 0 ? "-" : "+"}${offset}`;
}

export function morningIn(days) {
  const moment = new Date();
  moment.setDate(moment.getDate() + days);
  moment.setHours(9, 0, 0, 0);
  return moment.toISOString();
}
