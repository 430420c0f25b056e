// Finding one's way among the lines of a text, whatever they end in.
import type { Edit } from "../model";
import { matchAt } from "./scalars";

/** What a sticky pattern matches at a place, or nothing. */
export const textAt = (pattern: RegExp, text: string, at: number) =>
  matchAt(pattern, text, at)?.[0] ?? "";

export function lineStart(text: string, at: number) {
  let start = at;
  while (start > 0 && !"\r\n\ufeff".includes(text.charAt(start - 1))) start -= 1;
  return start;
}

export const lineEnd = (text: string, at: number) => at + textAt(/[^\r\n]*/y, text, at).length;
export const nextLine = (text: string, at: number) =>
  at + textAt(/[^\r\n]*\r?\n?/y, text, at).length;
export const columnAt = (text: string, at: number) => at - lineStart(text, at);
export const indentAt = (text: string, at: number) => textAt(/[ \t]*/y, text, lineStart(text, at));
export const beginsLine = (text: string, at: number) =>
  indentAt(text, at).length === columnAt(text, at);

/** Where the blank lines before a line begin. */
export function blanksBefore(text: string, at: number) {
  const start = lineStart(text, at);
  let end = start;
  while (end > 0 && " \t\r\n".includes(text.charAt(end - 1))) end -= 1;
  return end ? Math.min(start, nextLine(text, end)) : start;
}

/** Its new lines end as the line does in which it is made. */
export function splice(text: string, from: number, to: number, lines = ""): Edit {
  const ending = textAt(/\r\n?|\n/g, text, from) || textAt(/\r\n?|\n/g, text, 0) || "\n";
  const [old, insert] = [text.slice(from, to), lines.replaceAll("\n", ending)];
  if (!old || !insert) return { from, to, insert };
  // Lines that stay the same are left alone.
  const [before, after] = [old.split(/(?<=\n)/), insert.split(/(?<=\n)/)];
  const isKept = (at: number) =>
    before.length && before.at(at)?.replace("\r", "") === after.at(at)?.replace("\r", "");
  let [start, end] = [from, to];
  for (; isKept(0); after.shift()) start += before.shift()?.length ?? 0;
  for (; isKept(-1); after.pop()) end -= before.pop()?.length ?? 0;
  return { from: start, to: end, insert: after.join("") };
}

/** In order, with those that touch made one. */
export function ordered(edits: Edit[]) {
  const joined: Edit[] = [];
  for (const edit of edits.toSorted((a, b) => a.from - b.from || a.to - b.to)) {
    const last = joined.at(-1);
    if (last && edit.from <= last.to) {
      last.to = Math.max(last.to, edit.to);
      last.insert += edit.insert;
    } else joined.push({ ...edit });
  }
  return joined;
}

export function applied(text: string, edits: Edit[]) {
  const parts = edits.map(({ from, insert }, at) => text.slice(edits[at - 1]?.to, from) + insert);
  return parts.join("") + text.slice(edits.at(-1)?.to);
}
