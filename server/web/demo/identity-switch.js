// Lets a visitor be any of the demo's people. Only `taskinbox demo` serves this, and the list that it reads.

import { currentToken, viewer } from "../api/session.js";
import { useToken } from "../shell/sign-in.js";
import { avatar } from "../ui/badges.js";
import { button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/elements.js";

async function chooseIdentity() {
  const response = await fetch("demo/identities", {
    headers: { authorization: `Bearer ${await currentToken()}` },
  });
  if (!response.ok) throw new Error("The demo did not name its people.");
  const choices = (await response.json()).map(({ name, description, token }) => {
    const become = () => (name === viewer.user ? dialog.close() : useToken(token));
    const choice = button(name, become, { kind: "nav-item" });
    choice.prepend(avatar(name));
    choice.append(h("span.count", {}, description));
    return choice;
  });
  const tip = h(
    "p.muted",
    {},
    "Each window has its own person. Open two side by side to watch changes arrive.",
  );
  const dialog = openDialog("Switch person", [tip, h("div.menu", {}, choices)]);
}

addEventListener("taskinbox:ready", () =>
  document
    .querySelector("#sidebar footer")
    .prepend(button("Switch person (demo)", chooseIdentity, { symbol: "reassign", kind: "nav-item" })),
);
