import { useSearch } from "wouter/use-browser-location";

export type Params = Record<string, string | null | undefined>;

export function address(path: string, params: Params = {}) {
  const given = Object.entries(params).filter((pair): pair is [string, string] => !!pair[1]);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The present address with other parameters. A cursor belongs to the filter that it came from. */
export function addressWith(changes: Params) {
  const present = Object.fromEntries(new URLSearchParams(location.search));
  return address(location.pathname, { ...present, cursor: undefined, ...changes });
}

export function useParams(): Record<string, string | undefined> {
  return Object.fromEntries([...new URLSearchParams(useSearch())].filter(([, value]) => value));
}

export function useChoice<Choice extends string>(name: string, choices: readonly Choice[]) {
  const given = useParams()[name];
  return choices.find((choice) => choice === given);
}

interface Located {
  location: string;
  account: string | null;
  kind: string;
  api_group: string;
  namespace: string;
  name: string;
}

export const to = {
  cluster: (name: string) => `/clusters/${encodeURIComponent(name)}`,
  account: (name: string) => `/inventory/accounts/${encodeURIComponent(name)}`,
  application: (name: string) => address("/inventory/application", { name }),
  service: (name: string) => `/services/${encodeURIComponent(name)}`,
  deploy: (name: string, version?: string) => address(`${to.service(name)}/deploy`, { version }),
  rollout: (id: number) => `/rollouts/${id}`,
  pipeline: (name: string) => `/pipelines/${encodeURIComponent(name)}`,
  run: (id: number) => `/runs/${id}`,
  stack: (name: string) => `/stacks/${encodeURIComponent(name)}`,
  operation: (stack: string, id: number) => `${to.stack(stack)}/operations/${id}`,
  event: (id: number) => `/events/${id}`,
  channel: (channel: string) => address("/events", { channel }),
  resource: ({ location, account, kind, api_group, namespace, name }: Located) =>
    address("/inventory/resource", {
      [account ? "account" : "cluster"]: location,
      kind: api_group ? `${kind}.${api_group}` : kind,
      namespace,
      name,
    }),
};
