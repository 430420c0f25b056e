const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

const PATHS = {
  overview: "M4 4h6v8H4zM14 4h6v4h-6zM14 12h6v8h-6zM4 16h6v4H4z",
  cluster: "M4 4h16v7H4zM4 13h16v7H4zM8 7.5h.01M8 16.5h.01",
  service: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5l8-4.5M12 12v9",
  rollout:
    "M3 7q2.25-3 4.5 0t4.5 0t4.5 0T21 7M3 12.5q2.25-3 4.5 0t4.5 0t4.5 0t4.5 0M3 18q2.25-3 4.5 0t4.5 0t4.5 0t4.5 0",
  pipeline: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
  event: "M13 3L5 13.5h6L11 21l8-10.5h-6z",
  stack: "M3 14h8v7H3zM13 14h8v7h-8zM8 4h8v7H8z",
  pencil: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  link: "M10 14a4 4 0 0 0 6 0l3.5-3.5a4.2 4.2 0 0 0-6-6L12 6M14 10a4 4 0 0 0-6 0l-3.5 3.5a4.2 4.2 0 0 0 6 6L12 18",
  save: "M4 4h13l3 3v13H4zM8 4v5h7V4M8 20v-6h8v6",
  folder: "M3 5h6l2 3h10v11H3z",
  unlink:
    "M17 13l2.5-2.5a4.2 4.2 0 0 0-6-6L11 7M7 11l-2.5 2.5a4.2 4.2 0 0 0 6 6L13 17M4 4l3 3M17 17l3 3",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 14h10l1-14M10 11v6M14 11v6",
  download: "M12 4v11M7 10l5 5l5-5M4 20h16",
  file: "M6 3h9l4 4v14H6zM14 3v5h5",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  keyboard: "M2 6h20v12H2zM6 10h.01M10 10h.01M14 10h.01M18 10h.01M8 14.5h8",
  redo: "M15 4l5 5l-5 5M20 9H10a5.5 5.5 0 0 0 0 11h3",
  cloud: "M7 19a4.5 4.5 0 0 1-.6-8.96a6 6 0 0 1 11.6 1A4 4 0 0 1 17.5 19z",
  pulse: "M3 12h4l3-8l4 16l3-8h4",
  inventory: "M12 3l9 5l-9 5l-9-5zM3 12.5l9 5l9-5M3 17l9 5l9-5",
  freeze: "M12 2v20M3.3 7l17.4 10M3.3 17L20.7 7M9 3.5l3 2.5l3-2.5M9 20.5l3-2.5l3 2.5",
  config: "M4 6h8M16 6h4M4 12h2M10 12h10M4 18h10M18 18h2M16 3.5v5M6 9.5v5M14 15.5v5",
  audit: "M6 3h9l4 4v14H6zM10 12h5M10 16h5",
  key: "M3 16a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0M11 12.5L20 3.5M16.5 7l3 3",
  figures: "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  check: `${RING}M8 12.5l3 3l5-6`,
  cross: `${RING}M9 9l6 6M15 9l-6 6`,
  clock: `${RING}M12 7v5l3 2`,
  dash: `${RING}M8 12h8`,
  info: `${RING}M12 11v5M12 8h.01`,
  ring: RING,
  warning: "M12 3.5L22 20H2zM12 10v4M12 17h.01",
  turning: "M21 12a9 9 0 1 1-3-6.7L21 8M21 3v5h-5",
  offline: `${RING}M5.7 5.7l12.6 12.6`,
  undo: "M9 4L4 9l5 5M4 9h10a5.5 5.5 0 0 1 0 11h-3",
  pause: "M8 5v14M16 5v14",
  play: "M7 4l13 8l-13 8z",
  stop: "M6 6h12v12H6z",
  plus: "M12 5v14M5 12h14",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  pin: "M9 3h6v6l3 5H6l3-5zM12 14v7",
  left: "M15 5l-7 7l7 7",
  right: "M9 5l7 7l-7 7",
  up: "M12 19V5M6 11l6-6l6 6",
  down: "M12 5v14M6 13l6 6l6-6",
  external: "M8 6h10v10M18 6L6 18",
  menu: "M4 6h16M4 12h16M4 18h16",
  system: "M3 4h18v12H3zM8 20h8M12 16v4",
  light:
    "M8 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.4 1.4M17.6 17.6L19 19M5 19l1.4-1.4M17.6 6.4L19 5",
  dark: "M20 14.5A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.5z",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
