// On a narrow screen the sidebar is a drawer.

export const drawerIsOpen = () => document.body.classList.contains("menu-open");

export function setDrawer(open) {
  if (open === drawerIsOpen()) return;
  document.body.classList.toggle("menu-open", open);
  document.querySelector("main").inert = open;
  document.querySelector(open ? "#sidebar [aria-current]" : "[data-name=Menu]")?.focus();
}
