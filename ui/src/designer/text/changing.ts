import type { Edit, Outline, Path } from "../model";
import { keysOf, same, valueAt } from "./data";
import { applied, ordered, splice } from "./layout";
import { entryAt } from "./meaning";
import { read } from "./outline";
import { Patch } from "./patch";
import { type Style, styleOf } from "./style";
import { type Entry, isMerge, type Node, nodesIn, resolved } from "./tree";
import { blockEntry, entriesIn, flowText } from "./writing";

/** The edits after which the text holds this data, and no other. */
export function changeTo(outline: Outline, wanted: unknown, dropped?: Entry): Edit[] {
  const style = styleOf(outline);
  const edits = patched(outline, wanted, style, dropped);
  if (same(read(applied(outline.text, edits))?.data, wanted)) return edits;
  // A text after `|` takes in a comment below it, and needs a line break to end it.
  return verified(outline, wanted, patched(outline, wanted, { ...style, blockTexts: false }));
}

function patched({ text, tree, at }: Outline, wanted: unknown, style: Style, dropped?: Entry) {
  const old = at([]);
  if (Array.isArray(old)) throw new Error("The file must hold a map, with its resources in it.");
  if (!keysOf(old).length) {
    const lines = entriesIn(wanted).map((one) => blockEntry(one, style, ""));
    const written = style.isJson ? flowText(wanted, style, "") : lines.join("\n");
    if (tree.to > tree.from) return [splice(text, tree.from, tree.to, written)];
    const lead = /[^\r\n\ufeff]$/.test(text) ? "\n" : "";
    return [splice(text, text.length, text.length, `${lead}${written}\n`)];
  }
  const patch = new Patch(text, style, dropped);
  const entry = { from: tree.from, mark: tree.from, value: tree };
  patch.make({
    path: [],
    entry,
    inFlow: tree.kind === "map" && tree.style === "flow",
    old,
    wanted,
  });
  return ordered(patch.edits);
}

/** The new text is read back, so that no edit can do more or less than was asked. */
export function verified(outline: Outline, wanted: unknown, edits: Edit[]): Edit[] {
  const result = read(applied(outline.text, edits));
  if (same(result?.data, wanted)) return edits;
  const isCut = (node: Node) => edits.some(({ from, to }) => from <= node.from && node.from < to);
  const alias = result
    ? aliasOn(outline.tree, firstDifference(result.data, wanted))
    : [...nodesIn(outline.tree)].find((one) => one.kind === "alias" && isCut(one.target));
  const anchor = alias && resolved(alias).anchor;
  throw new Error(
    anchor
      ? `This is shared with another place through the anchor &${anchor}. Change it in the text.`
      : "This cannot be changed here without changing something else. Change it in the text.",
  );
}

function firstDifference(one: unknown, other: unknown): Path {
  const keys = [one, other].flatMap((it) => (it && typeof it === "object" ? Object.keys(it) : []));
  const key = keys.find((it) => !same(valueAt(one, [it]), valueAt(other, [it])));
  return key === undefined
    ? []
    : [key, ...firstDifference(valueAt(one, [key]), valueAt(other, [key]))];
}

/** The innermost alias, or map taken in by `<<`, on the way to a value. */
function aliasOn(tree: Node, path: Path): Node | undefined {
  const node = entryAt(tree, path)?.value;
  const merge = node?.kind === "map" ? node.entries.find(isMerge)?.value : node;
  const alias = merge?.kind === "list" ? merge.entries[0]?.value : merge;
  if (alias?.kind === "alias") return alias;
  return path.length ? aliasOn(tree, path.slice(0, -1)) : undefined;
}
