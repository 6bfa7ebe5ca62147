// Prints the results of graphql-http's audit of the server at ENDPOINT.
import { auditServer } from "graphql-http";

const results = await auditServer({
  url: process.env.ENDPOINT,
  fetchFn(url, options) {
    const request = new Request(url, options);
    request.headers.set("authorization", `Bearer ${process.env.TOKEN}`);
    return fetch(request);
  },
});
console.log(JSON.stringify(results.map(({ name, status, reason }) => ({ name, status, reason }))));
