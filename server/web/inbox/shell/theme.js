// Light or dark: as the system has it, until the user picks the other.

const KEPT = "taskinbox.theme";
const { dataset } = document.documentElement;

export function applyTheme() {
  try {
    dataset.theme = localStorage.getItem(KEPT) ?? "";
  } catch {
    // A browser may deny a frame its storage. The system's theme will do.
  }
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = wanted === system ? "" : wanted;
  localStorage.setItem(KEPT, dataset.theme);
}
