import { useGet } from "../api/reading";
import { address, to } from "../lib/address";
import { useSettled } from "../lib/clock";
import { capitalised } from "../lib/format";
import { type Destination, PAGES } from "./sections";

export interface Finding extends Destination {
  note: string;
}

export function useFindings(text: string): Finding[] {
  const asked = useSettled(text, 100);
  const [limit, options] = [5, { enabled: !!asked }];
  const services = useGet("/overview/services", { query: { search: asked, limit } }, options);
  const clusters = useGet("/overview/clusters", { query: { search: asked, limit } }, options);
  const pipelines = useGet("/pipelines", { query: { search: asked, limit } }, options);
  const accounts = useGet("/accounts", { query: { search: asked, limit } }, options);
  // The server has no search for them.
  const stacks = useGet("/stacks", { query: { limit: 10_000 } }, options);
  const resources = useGet("/inventory/resources", { query: { text: asked, limit } }, options);

  // The answers may still be those for what was typed before.
  const fits = ({ name }: { name: string }) => name.toLowerCase().includes(text.toLowerCase());
  const pages = PAGES.filter(fits).map((page) => ({ ...page, note: "Page" }));
  if (!text) return pages;
  const named = (
    icon: "service" | "cluster" | "pipeline" | "stack",
    note: string,
    found: { name: string }[] = [],
  ) =>
    found
      .filter(fits)
      .slice(0, limit)
      .map(({ name }) => ({ name, href: to[icon](name), icon, note }));
  const inInventory = asked === text && !resources.isOutdated ? (resources.data ?? []) : [];
  return [
    ...pages,
    ...named("service", "Service", services.data),
    ...named("cluster", "Cluster", clusters.data),
    ...(accounts.data ?? [])
      .filter(({ name, id }) => fits({ name: `${name} ${id}` }))
      .map(({ name, type }) => ({
        name,
        href: to.account(name),
        icon: "cloud" as const,
        note: capitalised(type),
      })),
    ...named("pipeline", "Pipeline", pipelines.data),
    ...named("stack", "Stack", stacks.data),
    ...inInventory.map((resource) => ({
      name: resource.name,
      href: to.resource(resource),
      icon: "inventory" as const,
      note: `${resource.kind} in ${resource.location}`,
    })),
    {
      name: `Search the inventory for “${text}”`,
      href: address("/inventory", { text }),
      icon: "search",
      note: "",
    },
  ];
}
