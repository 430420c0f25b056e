// Edits of a map or a list between brackets, as all are in JSON.
import type { Edit } from "../model";
import { beginsLine, indentAt, lineEnd, lineStart, nextLine, splice, textAt } from "./layout";
import type { Style } from "./style";
import type { Collection, Entry } from "./tree";
import { commaOf, flowEntry, flowText, type Item } from "./writing";

const TO_COMMA = /(?:\s|#[^\r\n]*[\r\n])*,/y;
const REST_OF_LINE = /[ \t]*,?[ \t]*(?:#[^\r\n]*)?[\r\n]/y;

/** Undefined if it shares its line. */
const indentOf = (text: string, { from }: Entry) =>
  beginsLine(text, from) ? indentAt(text, from) : undefined;

export function replace(text: string, style: Style, entry: Entry, value: unknown): Edit[] {
  const { key, mark, value: old } = entry;
  const lead = key && old.to === mark ? (key.to === mark ? ": " : " ") : "";
  const anchor = old.anchor ? `&${old.anchor} ` : "";
  const wasBrief =
    old.kind !== "scalar" && old.to - old.from > 2 && old.to <= lineEnd(text, old.from);
  const written = flowText(value, style, wasBrief ? undefined : indentOf(text, entry));
  return [splice(text, old.from, old.to, lead + anchor + written)];
}

export function insert(text: string, style: Style, _: Collection, after: Entry, items: Item[]) {
  const [indent, { to }] = [indentOf(text, after), after.value];
  const comma = indent === undefined ? commaOf(style) : `,\n${indent}`;
  const added = items.map((one) => comma + flowEntry(one, style, indent)).join("");
  const rest = textAt(REST_OF_LINE, text, to);
  if (indent === undefined || !rest.includes("#")) return [splice(text, to, to, added)];
  // A comment stays beside its entry.
  const end = lineEnd(text, to);
  return rest.trimStart().startsWith(",")
    ? [splice(text, end, end, `${added.slice(1)},`)]
    : [splice(text, to, to, ","), splice(text, end, end, added.slice(1))];
}

/** At least one entry stays. */
export function remove(text: string, { entries }: Collection, gone: Set<Entry>): Edit[] {
  const lastKept = entries.findLast((one) => !gone.has(one))?.value.to ?? 0;
  const end = entries.at(-1)?.value.to ?? 0;
  const isTailBare = !text.slice(lastKept, end).includes("#");
  const edits = [...gone].map(({ from, value: { to } }) => {
    if (from > lastKept && isTailBare) return splice(text, lastKept, end);
    const [comma, rest] = [textAt(TO_COMMA, text, to), textAt(REST_OF_LINE, text, to)];
    if (beginsLine(text, from) && rest && comma.length <= rest.length)
      return splice(text, lineStart(text, from), nextLine(text, to));
    const after = to + comma.length;
    return splice(text, from, after + textAt(/\s+(?=[^\s#\]}])/y, text, after).length);
  });
  if (isTailBare || textAt(TO_COMMA, text, end)) return edits;
  const comma = lastKept + textAt(TO_COMMA, text, lastKept).length;
  return [...edits, splice(text, comma - 1, comma)];
}
