import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

// Each of these parses a string as markup, which would let a task's text become part of the page.
const MARKUP =
  "/^(innerHTML|outerHTML|insertAdjacentHTML|setHTMLUnsafe|parseHTMLUnsafe|createContextualFragment|parseFromString|srcdoc|dangerouslySetInnerHTML)$/";
const message = "Build elements and set their text, so that users' text stays text.";

export default defineConfig(
  globalIgnores([".*/", "build/", "**/dist/", "examples/react-inbox/src/generated.ts"]),
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-script-url": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-syntax": [
        "error",
        { selector: `:matches(Identifier, JSXIdentifier)[name=${MARKUP}]`, message },
        { selector: `Literal[value=${MARKUP}]`, message },
      ],
      "no-restricted-properties": [
        "error",
        { object: "document", property: "write", message },
        { object: "document", property: "writeln", message },
      ],
    },
  },
  { files: ["server/web/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["*.js", "bench/**/*.js", "tests/**/*.js"], languageOptions: { globals: globals.nodeBuiltin } },
  {
    files: ["examples/react-inbox/**/*.{ts,tsx}"],
    extends: [typescript.configs.recommended, hooks.configs.flat.recommended],
  },
);
