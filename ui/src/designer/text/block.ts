// Edits of a map or a list that is laid out by indentation.
import type { Edit } from "../model";
import { startWithComment } from "./comments";
import {
  beginsLine,
  blanksBefore,
  columnAt,
  lineEnd,
  lineStart,
  nextLine,
  splice,
  textAt,
} from "./layout";
import type { Style } from "./style";
import { type Collection, type Entry, isCollection, type Node } from "./tree";
import { blockEntry, blockText, type Item, itemText } from "./writing";

const indentOf = (text: string, { from }: Entry) => " ".repeat(columnAt(text, from));

export function replace(text: string, style: Style, entry: Entry, value: unknown): Edit[] {
  const { mark, key, value: old } = entry;
  const anchor = old.anchor ? ` &${old.anchor}` : "";
  const indent = indentOf(text, entry);
  const written = key ? blockText(value, style, indent) : itemText(value, style, indent, !!anchor);
  const [head = "", ...body] = (anchor + written).split("\n");
  const isOneLine = old.to <= lineEnd(text, mark);
  if (isOneLine && !body.length && old.to > mark)
    return [splice(text, old.from, old.to, head.slice(1))];
  // The comments of the first line and the last are about the entry, so they stay.
  const end = lineEnd(text, old.to);
  const first = isOneLine
    ? ""
    : /^[^#"']*?([ \t]+#.*)/.exec(text.slice(mark, lineEnd(text, mark)))?.[1];
  const last = text.slice(old.to, end).trimEnd();
  return [splice(text, mark, end, [head + (first ?? "") + last, ...body].join("\n"))];
}

export function insert(
  text: string,
  style: Style,
  within: Collection,
  after: Entry,
  items: Item[],
) {
  const indent = indentOf(text, after);
  const [previous, last] = [within.entries.at(-2), within.entries.at(-1) ?? after];
  const between = text.slice(previous?.value.to ?? last.from, last.from);
  const gap = /\n[ \t\r]*\n/.test(between) && last === after ? "\n" : "";
  // Comments that are indented further belong to the entry before.
  const deeper = new RegExp(`(?:[\\r\\n]+${indent} +#[^\\r\\n]*)*`, "y");
  let at = lineEnd(text, after.value.to);
  at += textAt(deeper, text, at).length;
  const lines = items.map((one) => `${gap}\n${indent}${blockEntry(one, style, indent)}`);
  return [
    ...(at === text.length ? unended(text, after.value) : []),
    splice(text, at, at, lines.join("")),
  ];
}

/** A text after `|` that ends the file without a line break must not gain one. */
function unended(text: string, node: Node | undefined): Edit[] {
  if (!node || node.kind === "alias" || node.to < text.length) return [];
  if (node.kind === "call") return unended(text, node.argument);
  if (isCollection(node)) return unended(text, node.entries.at(-1)?.value);
  const gains = textAt(/[|>]\d?\s/y, text, node.start);
  return gains ? [splice(text, node.start + 1, node.start + 1, "-")] : [];
}

/** Comments on lines of their own around them stay, but for a resource's own. */
export function remove(
  text: string,
  { entries }: Collection,
  gone: Set<Entry>,
  areResources = false,
): Edit[] {
  const firstKept = entries.find((one) => !gone.has(one));
  return [...gone].map((entry) => {
    const { from, value } = entry;
    if (!beginsLine(text, from)) {
      // It shares its line with a dash, which the next entry takes over.
      const isBare = firstKept && !text.slice(value.to, firstKept.from).includes("#");
      return isBare
        ? splice(text, from, firstKept.from)
        : splice(text, from - 1, lineEnd(text, value.to));
    }
    const next = entries[entries.indexOf(entry) + 1];
    const top = areResources ? startWithComment(text, entry, next) : from;
    const [start, end] = [lineStart(text, top), nextLine(text, value.to)];
    const blanks = textAt(/(?:[ \t]*(?:\r\n?|\n))+/y, text, end);
    const isSetOff = entry === entries[0] || blanksBefore(text, top) < start;
    if (next && isSetOff) return splice(text, start, end + blanks.length);
    return splice(text, next ? start : blanksBefore(text, top), end);
  });
}

/** It leaves `{}` or `[]`. */
export function clear(text: string, entry: Entry, node: Collection, areResources: boolean): Edit[] {
  const at = node.anchor ? node.from + node.anchor.length + 1 : entry.mark;
  const empty = splice(text, at, at, node.kind === "map" ? " {}" : " []");
  return [empty, ...remove(text, node, new Set(node.entries), areResources)];
}
