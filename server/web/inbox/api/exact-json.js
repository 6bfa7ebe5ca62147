// JSON in which a number keeps its digits. One that a double would alter, even by a trailing zero, is
// held as raw JSON, which JSON.stringify writes back as it came.

export function parseExactly(text) {
  return JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value,
  );
}

export const isNumber = (value) => typeof value === "number" || JSON.isRawJSON(value);

export const sameJson = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Payloads may have members such as `constructor`, which every object inherits. */
export const memberOf = (object, key) => (Object.hasOwn(object ?? {}, key) ? object[key] : undefined);
