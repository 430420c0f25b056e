import type { IconName } from "./Icon";

export type Tone = "good" | "bad" | "warn" | "active" | "quiet";

// In the order in which counts are listed.
const LOOKS: [Tone, IconName, string[]][] = [
  ["good", "check", ["healthy", "succeeded", "passed", "online", "live", "removed", "enabled"]],
  ["good", "check", ["ready", "created", "updated", "replaced", "imported", "in_sync"]],
  ["good", "download", ["import"]],
  ["good", "plus", ["create", "added"]],
  ["active", "turning", ["progressing", "running", "dispatching", "polled", "update", "changed"]],
  [
    "active",
    "turning",
    ["planning", "applying", "cleaning_up", "creating", "updating", "deleting"],
  ],
  ["active", "clock", ["pending", "baking"]],
  ["active", "freeze", ["active"]],
  ["bad", "cross", ["failed", "halted", "delete"]],
  ["warn", "warning", ["drifted", "inconclusive", "stale", "overdue", "recreate", "unknown"]],
  ["bad", "offline", ["refused", "missing"]],
  ["warn", "warning", ["uncertain", "blocked"]],
  ["warn", "turning", ["replace"]],
  ["warn", "unlink", ["forget"]],
  ["warn", "undo", ["rolling_back", "rolled_back", "restored"]],
  ["warn", "clock", ["waiting"]],
  ["warn", "pause", ["paused", "suspended", "disabled"]],
  ["quiet", "trash", ["deleted"]],
  ["quiet", "offline", ["offline"]],
  ["quiet", "stop", ["aborted", "cancelled", "stopped"]],
  ["quiet", "ring", ["queued", "scheduled"]],
  ["quiet", "search", ["found"]],
  ["quiet", "pin", ["pinned", "kept", "retained"]],
];

export function lookOf(state: string) {
  const rank = LOOKS.findIndex(([, , states]) => states.includes(state));
  const [tone, icon] = LOOKS[rank] ?? (["quiet", "dash"] as const);
  return { tone, icon, rank: rank < 0 ? LOOKS.length : rank };
}

export const inOrder = (counts: Record<string, number>) =>
  Object.entries(counts)
    .filter(([, amount]) => amount)
    .sort(([a], [b]) => lookOf(a).rank - lookOf(b).rank);
