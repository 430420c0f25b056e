import type { Query } from "@tanstack/react-query";
import { sleep } from "../lib/clock";
import { cache } from "./cache";

declare module "@tanstack/react-query" {
  interface Register {
    queryMeta: { topics: string[] };
  }
}

const SHORTEST_REST_MS = 250;
const LONGEST_REST_MS = 15_000;
// So one page keeps the server busy with one query for at most a fifth of the time.
const REST_PER_WORK = 4;

const owed = new WeakSet<Query>();
const tended = new WeakSet<Query>();

export function topicsOf(path: string) {
  if (/^\/(figures|session|login|resource-types)/.test(path)) return [];
  if (/^\/(pipelines|runs|inbox)/.test(path)) return ["pipelines"];
  if (path.startsWith("/accounts")) return ["inventory"];
  if (path.startsWith("/stack")) return ["stacks"];
  // A cluster that goes offline is news of the fleet, and makes its inventory stale.
  return path.startsWith("/inventory") ? ["inventory", "fleet"] : ["fleet"];
}

export function refresh(topics: string[]) {
  for (const query of cache.getQueryCache().findAll({ type: "active" })) {
    if (query.meta?.topics.some((topic) => topics.includes(topic))) {
      owed.add(query);
      if (!tended.has(query)) void catchUp(query);
    }
  }
}

async function catchUp(query: Query) {
  tended.add(query);
  while (owed.has(query) && query.isActive()) {
    // An answer that is on its way may be older than the news.
    while (query.state.fetchStatus !== "idle") await sleep(25);
    owed.delete(query);
    const began = performance.now();
    await cache.refetchQueries({ predicate: (one) => one === query }, { cancelRefetch: false });
    const rest = REST_PER_WORK * (performance.now() - began);
    await sleep(Math.min(Math.max(rest, SHORTEST_REST_MS), LONGEST_REST_MS));
  }
  tended.delete(query);
}
