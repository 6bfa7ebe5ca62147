// Ticking several tasks, to claim them at once.

import { command } from "../api/client.js";
import { button } from "../ui/buttons.js";
import { h, redraw } from "../ui/elements.js";
import { toast } from "../ui/toasts.js";

const LARGEST_BULK = 200;

const claimable = (task) => task.actions.includes("CLAIM") && !task.claimedBy;
const tasks = (count) => `${count} task${count === 1 ? "" : "s"}`;

export function selection() {
  const element = h("div.strip.selection");
  const ticked = new Set();
  let offered = new Set();

  function tick(ids) {
    ticked.clear();
    ids.forEach((id) => ticked.add(id));
    for (const box of element.parentElement.querySelectorAll(".row input"))
      box.checked = ticked.has(box.value);
    draw();
  }

  async function claim() {
    const items = [...ticked].map((id) => ({ id }));
    let won = 0;
    for (let start = 0; start < items.length; start += LARGEST_BULK) {
      const batch = { items: items.slice(start, start + LARGEST_BULK) };
      const { results } = await command("taskBulkClaim", batch, "results { userErrors { code } }");
      won += results.filter(({ userErrors }) => !userErrors.length).length;
    }
    const lost = items.length - won;
    toast(
      `You claimed ${tasks(won)}.${lost ? ` ${tasks(lost)} had been taken or closed in the meantime.` : ""}`,
    );
    tick([]);
  }

  function draw() {
    redraw(
      element,
      ticked.size > 0 && [
        h("span", {}, `${ticked.size} selected`),
        button("Select all", () => tick(offered), { kind: "quiet" }),
        button("Cancel", () => tick([]), { kind: "quiet" }),
        button("Claim selected", claim, { kind: "primary", key: "c" }),
      ],
    );
  }

  return {
    element,

    checkbox: (task) =>
      claimable(task) &&
      h("input", {
        type: "checkbox",
        value: task.id,
        checked: ticked.has(task.id),
        "aria-label": `Select ${task.title}`,
        "data-name": "select",
        onchange({ target }) {
          if (target.checked) ticked.add(task.id);
          else ticked.delete(task.id);
          draw();
        },
      }),

    /** Forgets tasks that have left the list, or that someone has claimed. */
    keepTo(listed) {
      offered = new Set(listed.filter(claimable).map(({ id }) => id));
      const kept = [...ticked].filter((id) => offered.has(id));
      if (kept.length < ticked.size) tick(kept);
    },
  };
}
