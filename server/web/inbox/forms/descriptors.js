// The API's field descriptors. The page describes its own dialogs in the same way.

// GraphQL has no recursive fragments. Groups and lists nest three deep, and then become JSON.
export const FIELD_FRAGMENTS = `
  fragment Field on FormField { key label description format required currency hints value options { value label } }
  fragment Fields on FormField { ...Field fields { ...Field fields { ...Field fields { ...Field } } } }`;

export const FORM = "schema fields { ...Fields }";

export const field = (key, label, format, more) => ({
  key,
  label,
  format,
  options: [],
  hints: {},
  fields: [],
  ...more,
});

export const options = (pairs) => pairs.map(([value, label = value]) => ({ value, label }));
