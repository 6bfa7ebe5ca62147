// Saving a decision's form as it is typed, one request at a time.

import { command } from "../api/client.js";
import { sameJson } from "../api/exact-json.js";
import { patiently } from "../api/retries.js";
import { button } from "../ui/buttons.js";
import { h, redraw } from "../ui/elements.js";

const TYPING_PAUSE_MS = 500;

/** The last save of each task that is still on its way. */
const saving = new Map();

/** Someone who leaves a task and comes straight back must get what they typed last. */
export const draftsSettled = (id) => saving.get(id);

// A save that is under way, or waiting for the server, may not outlive the page.
addEventListener("beforeunload", (event) => {
  if (saving.size) event.preventDefault();
});

async function store(input) {
  try {
    return await patiently(() => command("taskSaveDraft", input, "task { draft { savedAt payload } }"));
  } catch (error) {
    // A save that is repeated because its answer was lost conflicts with itself.
    if (error.code === "CONFLICT" && sameJson(error.answer.task?.draft?.payload, input.payload))
      return error.answer;
    throw error;
  }
}

export function draftKeeper({ id, draft }, discarded, signal) {
  const element = h("span.draft-state");
  let savedAt = draft?.savedAt;
  let unsaved, typing;

  const say = (text, action) => redraw(element, text && h("span", {}, text), action);
  const discardButton = () => button("Discard", discard, { kind: "quiet" });

  function inTurn(step) {
    const turn = (saving.get(id) ?? Promise.resolve())
      .then(step)
      .finally(() => saving.get(id) === turn && saving.delete(id));
    saving.set(id, turn);
    return turn;
  }

  async function send() {
    const sent = unsaved;
    if (!sent) return;
    try {
      const { task } = await store({ id, ...sent, expectedSavedAt: savedAt });
      savedAt = task?.draft?.savedAt;
      if (unsaved !== sent) return;
      unsaved = undefined;
      say("Draft saved", discardButton());
    } catch (error) {
      if (error.code === "CONFLICT")
        say("Another window saved a different draft.", button("Keep this one", overwrite, { kind: "quiet" }));
      else say(`Draft not saved. ${error.message}`);
    }
  }

  function flush() {
    clearTimeout(typing);
    return unsaved && inTurn(send);
  }

  function overwrite() {
    savedAt = undefined;
    return flush();
  }

  function stop() {
    clearTimeout(typing);
    unsaved = undefined;
  }

  async function discard() {
    stop();
    await saving.get(id);
    await command("taskDiscardDraft", { id });
    savedAt = undefined;
    say();
    discarded();
  }

  function save(decision, payload) {
    unsaved = { decision, payload };
    say("Saving…");
    clearTimeout(typing);
    typing = setTimeout(flush, TYPING_PAUSE_MS);
  }

  if (draft) say("Draft restored", discardButton());
  signal.addEventListener("abort", flush);
  addEventListener("pagehide", flush, { signal });
  document.addEventListener("visibilitychange", flush, { signal });
  return { element, save, stop };
}
