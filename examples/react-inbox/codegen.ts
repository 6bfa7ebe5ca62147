import type { CodegenConfig } from "@graphql-codegen/cli";

export default {
  schema: process.env.TASKINBOX_SCHEMA ?? "../../schema.graphql",
  documents: "src/operations.graphql",
  generates: {
    "src/generated.ts": {
      plugins: ["typescript-operations", "typed-document-node"],
      config: {
        useTypeImports: true,
        strictScalars: true,
        scalars: { DateTime: "string", Duration: "string", JSON: "unknown" },
      },
    },
  },
} satisfies CodegenConfig;
