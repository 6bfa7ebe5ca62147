import { session, viewer } from "../api/session.js";
import { subscribe } from "../api/subscriptions.js";
import { startRequest } from "../requests/start-dialog.js";
import { avatar } from "../ui/badges.js";
import { button } from "../ui/buttons.js";
import { h, redraw } from "../ui/elements.js";
import { icon } from "../ui/icons.js";
import { absenceButton } from "./absence.js";
import { setDrawer } from "./drawer.js";
import { currentPlace, linkTo, onNavigation } from "./places.js";
import { showShortcuts } from "./shortcuts.js";
import { framed, signOut } from "./sign-in.js";
import { switchTheme } from "./theme.js";
import { loadSavedViews, savedViewChanges, viewById, viewSections } from "./views.js";

const COUNT = "subscription ($filter: TaskFilter) { inboxCountChanged(filter: $filter) }";
// A socket takes 100 subscriptions, and the lists and the pane need theirs.
const MOST_COUNTS = 40;

function viewLink(view, counted, signal) {
  const count = h("span.count");
  if (counted) {
    const next = (number) => (count.textContent = number ? number.toLocaleString() : "");
    subscribe({ query: COUNT, variables: () => ({ filter: view.filter }), next, signal });
  }
  const attributes = {
    href: linkTo({ view: view.id, open: null }),
    "data-name": view.id,
    "aria-keyshortcuts": view.key,
  };
  return h("li", {}, h("a.nav-item", attributes, icon(view.symbol), h("span", {}, view.name), " ", count));
}

function liveViews() {
  const element = h("div.views");
  let lifetime;

  function markCurrent() {
    const { id } = viewById(currentPlace().view);
    for (const link of element.querySelectorAll("a"))
      link.ariaCurrent = link.dataset.name === id ? "page" : null;
  }

  function draw() {
    lifetime?.abort();
    lifetime = new AbortController();
    let counts = 0;
    const link = (view) => viewLink(view, view.source === "inbox" && counts++ < MOST_COUNTS, lifetime.signal);
    redraw(
      element,
      viewSections().map(({ title, views }) => [title && h("h2", {}, title), h("ul", {}, views.map(link))]),
    );
    markCurrent();
  }

  draw();
  onNavigation(markCurrent);
  savedViewChanges.addEventListener("change", draw);
  session.addEventListener("accepted", draw);
  // Saved views have no subscription, and a colleague may have shared one.
  addEventListener("focus", loadSavedViews);
  return element;
}

function account() {
  const covering =
    viewer.standsInFor.length > 0 && h("p.help", {}, `Standing in for ${viewer.standsInFor.join(", ")}`);
  return h(
    "footer",
    {},
    covering,
    absenceButton(),
    h(
      "div.account",
      {},
      avatar(viewer.user),
      h("span.account-name", { title: `${viewer.user} in ${viewer.tenant}` }, viewer.user),
      button("Keyboard shortcuts", showShortcuts, { symbol: "keyboard", bare: true, key: "?" }),
      button("Switch theme", switchTheme, { symbol: "theme", bare: true }),
      !framed && button("Sign out", signOut, { symbol: "leave", bare: true }),
    ),
  );
}

export function drawSidebar(element) {
  redraw(
    element,
    h("div.brand", {}, h("img", { src: "icon.svg", alt: "" }), "taskinbox"),
    viewer.permissions.includes("workflows:start") &&
      button("New request", startRequest, { symbol: "add", key: "n" }),
    liveViews(),
    account(),
  );
  element.parentElement.addEventListener("click", ({ target }) => {
    if (target === element.parentElement || target.closest("#sidebar a")) setDrawer(false);
  });
  onNavigation(() => setDrawer(false));
  matchMedia("(width < 1020px)").addEventListener("change", () => setDrawer(false));
  dispatchEvent(new Event("taskinbox:ready"));
}
