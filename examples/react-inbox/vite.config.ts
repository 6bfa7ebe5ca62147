import { defineConfig } from "vite";

export default defineConfig({
  server: {
    proxy: { "/graphql": { target: process.env.TASKINBOX_URL ?? "http://127.0.0.1:8000", ws: true } },
  },
  build: { chunkSizeWarningLimit: 1000, rolldownOptions: { checks: { moduleLevelDirective: false } } },
  plugins: [
    {
      // Under `npm run dev` only, this stands in for your backend, which knows who is signed in.
      name: "development-token",
      configureServer(server) {
        server.middlewares.use("/token", (_, response) => response.end(process.env.TASKINBOX_TOKEN));
      },
    },
  ],
});
