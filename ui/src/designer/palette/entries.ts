import { KINDS, OBJECT } from "./starters";

export interface Entry {
  /** A type, or the kind of a starter. */
  id: string;
  label: string;
  group: string;
}

export type Row = Entry | { id: string; size: number; isOpen: boolean };

const OWN = /^(Kubernetes|Tradewind)/i;
// `Terraform::aws_vpc` is grouped by its provider, and the others by all but their last word.
const PARTS = /^(Terraform::[^_]+)_(.+)$|^(.+)(?:::|\.)(.+)$/;

export function entriesOf(types: string[]): Entry[] {
  const starters = KINDS.map((id) => ({ id, label: id, group: "Kubernetes" }));
  const entries = types.map((id) => {
    const [, group = "Other", label = id] = PARTS.exec(id)?.filter(Boolean) ?? [];
    return { id, label, group };
  });
  const own = entries.filter((one) => OWN.test(one.id));
  const others = entries.filter((one) => !OWN.test(one.id));
  return [...(types.includes(OBJECT) ? starters : []), ...own, ...others];
}

const squeezed = (text: string) => text.toLowerCase().replace(/[^a-z0-9]/g, "");

/** Lower is better. Every word must be somewhere in it. */
function rank({ label, group }: Entry, words: string[]) {
  const [name, family] = [squeezed(label), squeezed(group)];
  if (!words.every((word) => (family + name).includes(word))) return Infinity;
  const rest = words.filter((word) => !family.includes(word)).join("");
  const fits = [name === words.join("") || name === rest, name.startsWith(rest), true];
  return fits.indexOf(true) * 1000 + (OWN.test(group) ? 0 : 500) + name.length;
}

/** A group's heading, and then its entries if it is open. A search opens them all. */
export function rowsOf(entries: Entry[], search: string, toggled: string[]): Row[] {
  const words = search
    .split(/[\s:.]+/)
    .map(squeezed)
    .filter(Boolean);
  const found = words.length
    ? entries
        .map((entry) => ({ entry, rank: rank(entry, words) }))
        .filter((one) => one.rank < Infinity)
        .sort((a, b) => a.rank - b.rank)
        .map((one) => one.entry)
    : entries;
  return [...Map.groupBy(found, (one) => one.group)].flatMap(([id, members]) => {
    const isOpen = (words.length > 0 || OWN.test(id)) !== toggled.includes(id);
    return [{ id, size: members.length, isOpen }, ...(isOpen ? members : [])];
  });
}
