let held: Promise<string> | undefined;

/** Replace this with the way that your application gets a token, such as your OIDC library's. */
async function requestToken(): Promise<string> {
  const response = await fetch("/token", { cache: "no-store" });
  if (!response.ok) throw new Error(`No token was given (HTTP ${response.status}).`);
  return response.text();
}

export async function authorization(): Promise<string> {
  try {
    return `Bearer ${await (held ??= requestToken())}`;
  } catch (error) {
    forgetToken();
    throw error;
  }
}

/** For when the server has refused the token. It is the judge of expiry, since this machine's clock may be wrong. */
export function forgetToken(): void {
  held = undefined;
}
