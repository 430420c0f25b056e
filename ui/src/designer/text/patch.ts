import type { Edit, Path } from "../model";
import * as block from "./block";
import { functionOf, isMapping, itemsOf, keysOf, same, valueAt } from "./data";
import * as flow from "./flow";
import { beginsLine, splice } from "./layout";
import { dataOf, isInManifest, keyOf } from "./meaning";
import { WORDS } from "./resources";
import type { Style } from "./style";
import { type Collection, type Entry, isCollection, isMerge, mergedBy, type Node } from "./tree";
import { entriesIn, type Item, scalarText } from "./writing";

/** A value that is to change. */
interface Change {
  path: Path;
  entry: Entry;
  inFlow: boolean;
  old: unknown;
  wanted: unknown;
}

/** It is set as one, and not part by part. */
const isWhole = (value: unknown) =>
  typeof value !== "object" ||
  !value ||
  !!(functionOf(value, "cloudformation") ?? functionOf(value, "tosca"));

/** Gathers the least edits by which a text comes to hold other data. */
export class Patch {
  readonly edits: Edit[] = [];
  #text: string;
  #style: Style;
  #dropped?: Entry;
  /** What the anchors that it has passed will hold. */
  #anchored = new Map<Node, unknown>();

  /** `dropped` says which of several equal items of a list is the one to go. */
  constructor(text: string, style: Style, dropped?: Entry) {
    this.#dropped = dropped;
    this.#text = text;
    this.#style = style;
  }

  make(change: Change) {
    const { entry, inFlow, old, wanted } = change;
    const node = entry.value;
    if (same(old, wanted)) return;
    if (node.anchor) this.#anchored.set(node, wanted);
    if (node.kind === "alias") {
      // To reach into it would change its anchor, and all else that uses that.
      const follows = same(this.#anchored.get(node.target), wanted);
      if (follows || !(isWhole(wanted) || isWhole(old))) return;
    }
    if (this.#within(node, change)) return;

    this.edits.push(...(inFlow ? flow : block).replace(this.#text, this.#style, entry, wanted));
  }

  /** False if it has to be written afresh. */
  #within(node: Node, change: Change): boolean {
    const { path, inFlow, old, wanted } = change;
    if (node.kind === "call") {
      const [was, inner] = [valueAt(old, [node.name]), valueAt(wanted, [node.name])];
      if (keysOf(wanted).length !== 1 || inner === undefined) return false;
      return this.#within(node.argument, {
        ...change,
        path: [...path, node.name],
        old: was,
        wanted: inner,
      });
    }
    if (node.kind === "scalar") {
      const isBrief =
        typeof wanted === "string"
          ? !wanted.includes("\n")
          : !node.tag && typeof wanted !== "object";
      if (!isBrief || node.start === node.to || "|>".includes(node.style || " ")) return false;
      // Quotes that neither value needs are the author's taste.
      const isPlain = (value: unknown) => scalarText(value, this.#style, inFlow) === value;
      const kept = !isPlain(old) && isPlain(wanted) ? "" : node.style;
      this.edits.push(
        splice(this.#text, node.start, node.to, scalarText(wanted, this.#style, inFlow, kept)),
      );
      return true;
    }
    const isAlike = node.kind === "map" ? isMapping(wanted) : Array.isArray(wanted);
    return isCollection(node) && isAlike && this.#entries(node, change);
  }

  #entries(node: Collection, change: Change) {
    const { path, entry, old, wanted } = change;
    const { kept, added } =
      node.kind === "map" ? this.#byKey(node, change) : byOrder(node, change, this.#dropped);
    const gone = new Set(node.entries.filter((one) => !kept.has(one) && !isMerge(one)));
    const staying = node.entries.filter((one) => !gone.has(one));
    const [first, last] = [node.entries[0], staying.at(-1)];
    const areResources = Object.values(WORDS).some(({ section }) => same(section, path));
    if (!last) {
      const ownsLines = first && node.style === "block" && beginsLine(this.#text, first.from);
      if (!ownsLines || added.length || entry.value !== node) return false;
      this.edits.push(...block.clear(this.#text, entry, node, areResources));
      return true;
    }
    if (node.style === "pair" && added.length) return false;
    const inFlow = node.style !== "block";
    for (const [one, [was, is]] of kept)
      this.make({
        path: [...path, was],
        entry: one,
        inFlow,
        old: valueAt(old, [was]),
        wanted: valueAt(wanted, [is]),
      });
    const layout = inFlow ? flow : block;
    if (added.length) {
      const keys = keysOf(wanted);
      const previous = keys[keys.indexOf(added[0]?.[0] ?? "") - 1];
      const after = staying.find((one) => previous && kept.get(one)?.[1] === previous) ?? last;
      this.edits.push(...layout.insert(this.#text, this.#style, node, after, added));
    }
    if (gone.size) this.edits.push(...layout.remove(this.#text, node, gone, areResources));
    return true;
  }

  #byKey(node: Collection, { path, wanted }: Change): Matching {
    const inManifest = isInManifest(path);
    const own = new Map(
      node.entries.filter((one) => !isMerge(one)).map((one) => [keyOf(one, inManifest), one]),
    );
    const merged = node.entries.filter(isMerge).flatMap(mergedBy);
    const sources = merged.map((one) => this.#anchored.get(one) ?? dataOf(one, inManifest));
    const kept: Matching["kept"] = new Map();
    for (const [key, one] of own)
      if (valueAt(wanted, [key]) !== undefined) kept.set(one, [key, key]);
    // A value of its own can stand in for one that `<<` brings, but a part of one cannot.
    const added = entriesIn(wanted).filter(([key = "", value]) => {
      const given = sources.map((one) => valueAt(one, [key])).find((one) => one !== undefined);
      return !own.has(key) && !same(given, value) && (isWhole(given) || isWhole(value));
    });
    return { kept, added };
  }
}

interface Matching {
  /** With the key or the index of each, before and after. */
  kept: Map<Entry, [Path[number], Path[number]]>;
  added: Item[];
}

function byOrder({ entries }: Collection, change: Change, dropped?: Entry): Matching {
  const [old, wanted] = [itemsOf(change.old), itemsOf(change.wanted)];
  const kept: Matching["kept"] = new Map();
  for (const [at, entry] of entries.entries()) {
    const canSpare = entries.length - at > wanted.length - kept.size;
    const isWanted = entry !== dropped && same(old[at], wanted[kept.size]);
    if (kept.size < wanted.length && (!canSpare || isWanted)) kept.set(entry, [at, kept.size]);
  }
  return { kept, added: entriesIn(wanted.slice(kept.size)) };
}
