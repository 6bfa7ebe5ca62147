// Out of office: naming someone who works the tasks that are assigned to the user by name.

import { command, query } from "../api/client.js";
import { field } from "../forms/descriptors.js";
import { askFor } from "../forms/submission.js";
import { button } from "../ui/buttons.js";
import { h, redraw } from "../ui/elements.js";
import { fullTime, morningIn } from "../ui/times.js";
import { toast } from "../ui/toasts.js";

const ABSENCE = "absence { substitute startsAt endsAt }";

export function absenceButton() {
  const element = h("div");

  function draw(absence) {
    const label = absence ? `Away: ${absence.substitute} stands in` : "Out of office";
    redraw(element, button(label, edit, { symbol: "away", kind: "nav-item", name: "absence" }));
  }

  async function edit() {
    const { absence } = await query(`{ ${ABSENCE} }`);
    const end = async () => {
      await command("absenceClear", {});
      dialog.close();
      draw(null);
      toast("Welcome back. Your tasks are yours alone again.");
    };
    const dialog = askFor({
      title: "Out of office",
      intro: "Your substitute also gets the tasks that are assigned to you by name.",
      fields: [
        field("substitute", "Substitute", "SHORT_TEXT", { required: true, value: absence?.substitute }),
        field("startsAt", "From", "DATETIME", { value: absence?.startsAt, description: "Empty means now." }),
        field("endsAt", "Until", "DATETIME", { required: true, value: absence?.endsAt ?? morningIn(7) }),
      ],
      label: "Save",
      beside: absence && button("End absence", end),
      async send(input) {
        const { absence: set } = await command(
          "absenceSet",
          { ...input, substitute: input.substitute.trim() },
          ABSENCE,
        );
        // After the dialog has handed the focus back, so that the new button can take it over.
        dialog.close();
        draw(set);
        toast(`${set.substitute} stands in for you until ${fullTime(set.endsAt)}.`);
      },
    });
  }

  draw(null);
  query(`{ ${ABSENCE} }`).then(({ absence }) => absence && draw(absence));
  return element;
}
