import { ApolloClient } from "@apollo/client";
import { ApolloProvider } from "@apollo/client/react";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { cache } from "./cache";
import { link } from "./links";

createRoot(document.getElementById("app")!).render(
  <StrictMode>
    <ApolloProvider client={new ApolloClient({ link, cache })}>
      <App />
    </ApolloProvider>
  </StrictMode>,
);
