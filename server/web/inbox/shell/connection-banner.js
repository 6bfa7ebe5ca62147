import { onConnectionChange } from "../api/connection.js";
import { redraw } from "../ui/elements.js";
import { notice } from "../ui/states.js";

export function showConnection(element) {
  onConnectionChange((online) =>
    redraw(element, !online && notice("caution", "Offline. Reconnecting… What you see may be out of date.")),
  );
}
