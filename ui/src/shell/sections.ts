import type { IconName } from "../components/Icon";

export interface Destination {
  name: string;
  href: string;
  icon: IconName;
}

export const SECTIONS: Record<string, Destination[]> = {
  Fleet: [
    { name: "Overview", href: "/", icon: "overview" },
    { name: "Clusters", href: "/clusters", icon: "cluster" },
    { name: "Status", href: "/status", icon: "pulse" },
    { name: "Inventory", href: "/inventory", icon: "inventory" },
  ],
  Delivery: [
    { name: "Services", href: "/services", icon: "service" },
    { name: "Rollouts", href: "/rollouts", icon: "rollout" },
    { name: "Freezes", href: "/freezes", icon: "freeze" },
    { name: "Figures", href: "/figures", icon: "figures" },
  ],
  Automation: [
    { name: "Pipelines", href: "/pipelines", icon: "pipeline" },
    { name: "Runs", href: "/runs", icon: "play" },
    { name: "Events", href: "/events", icon: "event" },
    { name: "Run figures", href: "/figures/pipelines", icon: "figures" },
  ],
  Infrastructure: [
    { name: "Stacks", href: "/stacks", icon: "stack" },
    { name: "Designer", href: "/designer", icon: "pencil" },
  ],
  Settings: [
    { name: "Config", href: "/config", icon: "config" },
    { name: "Audit", href: "/audit", icon: "audit" },
    { name: "Tokens", href: "/tokens", icon: "key" },
  ],
};

/** The address of the sidebar's entry that a page belongs to. */
export function sectionOf(path: string) {
  const isEntry = Object.values(SECTIONS).some((pages) => pages.some(({ href }) => href === path));
  return isEntry ? path : `/${path.split("/")[1]}`;
}

export const PAGES: Destination[] = [
  ...Object.values(SECTIONS).flat(),
  { name: "Applications", href: "/inventory/applications", icon: "inventory" },
  { name: "Accounts", href: "/inventory/accounts", icon: "cloud" },
  { name: "Inventory changes", href: "/inventory/changes", icon: "inventory" },
  { name: "Inventory freshness", href: "/inventory/freshness", icon: "inventory" },
];
