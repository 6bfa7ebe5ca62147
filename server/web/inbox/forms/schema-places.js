// What a form's schema says of one place in the payload, through references and alternatives.

import { memberOf } from "../api/exact-json.js";

const DEFINITIONS = "#/$defs/";

export function rootPlace(root) {
  function applying(schema) {
    if (!schema) return [];
    const name = schema.$ref && decodeURIComponent(schema.$ref.slice(DEFINITIONS.length));
    const others = [name && root.$defs[name], schema.allOf, schema.anyOf, schema.oneOf].flat();
    return [schema, ...others.flatMap(applying)];
  }

  function place(stated) {
    const schemas = stated.flatMap(applying);
    return {
      takesNull: schemas.some((each) => [each.type].flat().includes("null") || each.enum?.includes(null)),
      member: (key) => place(schemas.map((each) => memberOf(each.properties, key))),
      item: () => place(schemas.map((each) => each.items)),
    };
  }

  return place([root]);
}
