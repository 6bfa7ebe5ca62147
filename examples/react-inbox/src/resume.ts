import { ApolloLink, CombinedGraphQLErrors } from "@apollo/client";
import { defer, retry, tap, throwError, timer } from "rxjs";

const PASSING_FAULTS: unknown[] = ["UNAVAILABLE", "INTERNAL"];

/** Tries again for as long as a fault may pass. The delay is random so that clients don't all return at once. */
export function retryPassingFaults<Value>() {
  return retry<Value>({
    delay(error: unknown) {
      const lasting =
        CombinedGraphQLErrors.is(error) &&
        !error.errors.some(({ extensions }) => PASSING_FAULTS.includes(extensions?.code));
      return lasting ? throwError(() => error) : timer(500 + Math.random() * 2000);
    },
  });
}

/**
 * Keeps every subscription going through lost connections, restarts and expired tokens.
 * One that selects `cursor` and has an `$after` variable goes on from its last result, and misses nothing.
 */
export const resumeLink = new ApolloLink((operation, forward) =>
  defer(() => forward(operation)).pipe(
    tap(({ data, errors }) => {
      if (errors && !data) throw new CombinedGraphQLErrors({ errors });
      const [result] = Object.values(data ?? {}) as ({ cursor?: string } | null)[];
      if (result?.cursor) operation.variables = { ...operation.variables, after: result.cursor };
    }),
    retryPassingFaults(),
  ),
);
