// Where the user is, kept in the address as `#view=inbox&open=ID`.

const parameters = () => new URLSearchParams(location.hash.slice(1));

export function currentPlace() {
  const given = parameters();
  return { view: given.get("view") ?? "inbox", open: given.get("open") };
}

export function linkTo(change) {
  const { view, open } = { ...currentPlace(), ...change };
  return `#${new URLSearchParams(open ? { view, open } : { view })}`;
}

/** `replace` keeps steps through a list out of the browser's history. */
export function go(change, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", linkTo(change));
  dispatchEvent(new Event("hashchange"));
}

export const onNavigation = (listener, signal) => addEventListener("hashchange", listener, { signal });

/** Takes a token out of the address, and out of the history entry, before anyone can copy it with a link. */
export function takeTokenFromAddress() {
  const given = parameters();
  const token = given.get("token");
  if (token === null) return null;
  given.delete("token");
  history.replaceState(null, "", `${location.pathname}${location.search}${given.size ? `#${given}` : ""}`);
  return token;
}
