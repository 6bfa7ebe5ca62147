import { command } from "../api/client.js";
import { viewer } from "../api/session.js";
import { field, options } from "../forms/descriptors.js";
import { askFor } from "../forms/submission.js";
import { go } from "../shell/places.js";
import { loadSavedViews } from "../shell/views.js";
import { button } from "../ui/buttons.js";

const EVERY_STATUS = ["OPEN", "COMPLETING", "COMPLETED", "EXPIRED", "CANCELLED"];

export function saveView(from, filter, orderBy) {
  const sharing = { options: options(viewer.roles.map((role) => [role])), hints: { placeholder: "Only me" } };
  // Naming statuses is what makes a saved view read all tasks, and not the inbox.
  const kept = from.source === "tasks" ? { status: EVERY_STATUS, ...filter } : filter;
  askFor({
    title: "Save view",
    fields: [
      field("name", "Name", "SHORT_TEXT", { required: true }),
      field("sharedWithRole", "Share with", "SINGLE_SELECT", sharing),
    ],
    label: "Save",
    async send(input) {
      const { savedView } = await command(
        "savedViewSave",
        { ...input, filter: kept, orderBy },
        "savedView { id }",
      );
      await loadSavedViews();
      go({ view: savedView.id, open: null });
    },
  });
}

export function deleteViewButton({ saved }) {
  if (!saved || (saved.owner !== viewer.user && !viewer.permissions.includes("tasks:manage"))) return null;
  const confirm = () =>
    askFor({
      title: `Delete “${saved.name}”?`,
      intro: `Its tasks stay as they are.${saved.sharedWithRole ? ` Everyone in ${saved.sharedWithRole} loses the view.` : ""}`,
      label: "Delete",
      async send() {
        await command("savedViewDelete", { id: saved.id });
        await loadSavedViews();
        go({ view: "inbox", open: null });
      },
    });
  return button("Delete view", confirm, { symbol: "trash", bare: true });
}
