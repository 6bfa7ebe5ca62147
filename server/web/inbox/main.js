import { currentToken } from "./api/session.js";
import { showTasks } from "./lists/task-list.js";
import { showRequests } from "./requests/request-list.js";
import { showRequest } from "./requests/request-pane.js";
import { showConnection } from "./shell/connection-banner.js";
import { currentPlace, onNavigation } from "./shell/places.js";
import { listenForShortcuts } from "./shell/shortcuts.js";
import { drawSidebar } from "./shell/sidebar.js";
import { provideTokens } from "./shell/sign-in.js";
import { applyTheme } from "./shell/theme.js";
import { loadSavedViews, viewById } from "./shell/views.js";
import { showTask } from "./tasks/task-pane.js";
import { emptyState, skeleton } from "./ui/states.js";

const [list, pane] = ["list", "pane"].map((id) => document.getElementById(id));

/** A part of the page that shows one thing at a time, and ends what the one before it had going. */
function region() {
  let shownId, lifetime;
  return (id, show) => {
    if (lifetime && id === shownId) return;
    lifetime?.abort();
    [shownId, lifetime] = [id, new AbortController()];
    show(lifetime.signal);
  };
}

const [inList, inPane] = [region(), region()];

function showPlace() {
  const place = currentPlace();
  const view = viewById(place.view);
  const [showList, showItem] = view.requests ? [showRequests, showRequest] : [showTasks, showTask];
  document.title = `${view.name} · taskinbox`;
  document.body.classList.toggle("reading", Boolean(place.open));
  inList(JSON.stringify(view), (signal) => showList(list, view, signal));
  inPane(place.open, (signal) => {
    if (place.open) showItem(pane, place.open, signal);
    else pane.replaceChildren(emptyState("inbox", "Nothing is open", "Pick from the list, or press J."));
  });
}

if (!JSON.rawJSON) {
  list.replaceChildren(
    emptyState("warning", "This browser is too old", "It would round numbers. Please update it."),
  );
  throw new Error("The inbox needs JSON.rawJSON.");
}

applyTheme();
list.replaceChildren(skeleton());
showConnection(document.getElementById("connection"));
provideTokens();
await currentToken();
await loadSavedViews();
drawSidebar(document.getElementById("sidebar"));
listenForShortcuts();
onNavigation(showPlace);
showPlace();
