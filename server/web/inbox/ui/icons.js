const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2";

const PATHS = {
  add: "M8 3v10M3 8h10",
  all: "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  away: "M2.5 3.5h11v10h-11zM2.5 6.5h11M5.5 2v2.5M10.5 2v2.5",
  back: "M10 3L5 8l5 5",
  cancelled: `${RING}M6 6l4 4M10 6l-4 4`,
  clock: `${RING}M8 5v3l2 1.5`,
  close: "M4 4l8 8M12 4l-8 8",
  done: `${RING}M5.5 8.2l1.8 1.8 3.2-3.8`,
  edit: "M3 13l.6-3L11 2.6l2.4 2.4L6 12.4zM9.5 4.2l2.3 2.3",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  inbox: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.7h3l1-1.7H14",
  keyboard: "M1.5 4h13v8h-13zM4.5 6.7h.1M8 6.7h.1M11.4 6.7h.1M5.5 9.5h5",
  leave: "M6.5 2.5H3v11h3.5M7 8h7M11.5 5.5L14 8l-2.5 2.5",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  next: "M3.5 3.5L10 8l-6.5 4.5zM12.5 3.5v9",
  open: RING,
  person: "M8 2.5a2.6 2.6 0 1 0 0 5.2 2.6 2.6 0 0 0 0-5.2M3 13.5c.5-2.3 2.4-3.4 5-3.4s4.5 1.1 5 3.4",
  queue: "M3 3h10v4H3zM3 9h10v4H3z",
  reassign: "M2.5 5.5h10M10 3l2.5 2.5L10 8M13.5 10.5h-10M6 8l-2.5 2.5L6 13",
  role: "M6 3a2.2 2.2 0 1 0 0 4.4A2.2 2.2 0 0 0 6 3M1.8 13c.4-2.1 2-3.2 4.2-3.2s3.8 1.1 4.2 3.2M10.5 3.2a2.2 2.2 0 0 1 0 4M12 10c1.2.5 2 1.5 2.2 3",
  running: `${RING}M8 5.3a2.7 2.7 0 0 1 0 5.4zM9.2 6.3v3.4`,
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3l3.2 3.2",
  sent: "M14 2L2 6.8l4.8 2.4L9.2 14zM14 2L6.8 9.2",
  snooze: "M13.5 9.5A5.7 5.7 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7",
  theme:
    "M8 5.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4M8 1.5v1.3M8 13.2v1.3M1.5 8h1.3M13.2 8h1.3M3.4 3.4l.9.9M11.7 11.7l.9.9M3.4 12.6l.9-.9M11.7 4.3l.9-.9",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  view: "M4 2.5h8v11l-4-3-4 3z",
  warning: `${RING}M8 5v3.5M8 10.9v.1`,
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon", `icon-${name}`);
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
