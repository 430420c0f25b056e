import type { Scalar } from "./tree";

/** The text is not YAML that the server would read. */
export class Unreadable extends Error {}

const BREAK = /\r\n?|\n/;
// Inside a plain scalar, `#` is a comment only after a space, and `:` ends it only before one.
const PLAIN = /(?:[^ \t\r\n:]|:(?![ \t\r\n]|$)|[ \t]+(?![ \t\r\n#]|:(?:[ \t\r\n]|$)|$))+/y;
const PLAIN_IN_FLOW =
  /(?:[^ \t\r\n:,[\]{}]|:(?![ \t\r\n,[\]{}]|$)|[ \t]+(?![ \t\r\n#,[\]{}]|:[ \t\r\n,[\]{}]|$))+/y;
const NOT_PLAIN = /[,[\]{}#&*!|>'"%@`]|[-?:](?:[ \t\r\n]|$)/y;
const FURTHER_LINE = /(?:[ \t]*(?:\r\n?|\n))+(?!(?:---|\.\.\.)(?:\s|$))( *)[ \t]*(?=[^ \t\r\n#])/y;
const QUOTED = { '"': /"[^"\\]*(?:\\[\s\S][^"\\]*)*"/y, "'": /'[^']*(?:''[^']*)*'/y };
const FOLD = /[ \t]*(?:(?:\r\n?|\n)[ \t]*)+/g;
const ESCAPE = /\\(?:(?:(?:\r\n?|\n)[ \t]*)+|x\w{2}|u\w{4}|U\w{8}|[\s\S])/;
const ESCAPE_OR_FOLD = new RegExp(`${ESCAPE.source}|${FOLD.source}`, "g");
const [ESCAPED, MEANT] = [
  '0abt\tnvfre "/\\N_LP',
  '\0\x07\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029',
];
const HEADER = /[|>]([-+]?)([1-9]?)([-+]?)[ \t]*(?:#[^\r\n]*)?(?=[\r\n]|$)/y;
const NEXT_LINE = /(?:\r\n?|\n)( *)([^\r\n]*)/y;

export function matchAt(pattern: RegExp, text: string, at: number) {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const scalar = (from: number, to: number, text: string, style: Scalar["style"]): Scalar => ({
  kind: "scalar",
  from,
  start: from,
  to,
  text,
  style,
});

const laterBreaks = (gap: string) => "\n".repeat(gap.split(BREAK).length - 2);
const folded = (gap: string) => laterBreaks(gap) || " ";

/** It goes on in lines that are indented more than `parent`. */
export function plainAt(text: string, from: number, parent: number, inFlow: boolean) {
  const pattern = inFlow ? PLAIN_IN_FLOW : PLAIN;
  let value = !matchAt(NOT_PLAIN, text, from) && matchAt(pattern, text, from)?.[0];
  if (!value) throw new Unreadable();
  let to = from + value.length;
  while (true) {
    const gap = matchAt(FURTHER_LINE, text, to);
    const goesOn = gap && (inFlow || (gap[1] ?? "").length > parent);
    const more = goesOn && matchAt(pattern, text, to + gap[0].length)?.[0];
    if (!more) return scalar(from, to, value, "");
    value += folded(gap[0]) + more;
    to += gap[0].length + more.length;
  }
}

export function quotedAt(text: string, from: number, quote: '"' | "'") {
  const written = matchAt(QUOTED[quote], text, from)?.[0];
  if (!written) throw new Unreadable();
  const inner = written.slice(1, -1);
  const value =
    quote === "'"
      ? inner.replace(FOLD, folded).replaceAll("''", "'")
      : inner.replace(ESCAPE_OR_FOLD, (one) => (one[0] === "\\" ? unescaped(one) : folded(one)));
  return scalar(from, from + written.length, value, quote);
}

function unescaped(written: string) {
  if (BREAK.test(written)) return laterBreaks(written);
  const code = Number(`0x${written.slice(2)}`);
  const meant =
    code <= 0x10ffff ? String.fromCodePoint(code) : MEANT[ESCAPED.indexOf(written.slice(1))];
  if (meant === undefined) throw new Unreadable();
  return meant;
}

/** After `|` or `>`. */
export function blockAt(text: string, from: number, parent: number) {
  const header = matchAt(HEADER, text, from);
  if (!header) throw new Unreadable();
  const [style, chomping] = [text[from] as "|" | ">", header[1] || header[3]];
  let indent = header[2] ? Math.max(parent, 0) + Number(header[2]) : undefined;
  let [at, to, value, breaks] = [from + header[0].length, from + header[0].length, "", -1];
  let previous: string | undefined;
  let least = Math.max(parent + 1, 1);
  for (let line = matchAt(NEXT_LINE, text, at); line; line = matchAt(NEXT_LINE, text, at)) {
    const [whole, spaces = "", rest = ""] = line;
    breaks += 1;
    least = Math.max(least, spaces.length);
    if (rest) indent ??= least;
    if (rest && spaces.length < (indent ?? 0)) break;
    if (chomping === "+") to = Math.max(to, at);
    at += whole.length;
    const content = indent === undefined ? "" : (spaces + rest).slice(indent);
    if (!content) continue;
    const folds =
      style === ">" && previous && ![previous, content].some((one) => /^[ \t]/.test(one));
    value += (folds ? "\n".repeat(breaks - 1) || " " : "\n".repeat(breaks)) + content;
    [previous, breaks, to] = [content, 0, at];
  }
  if (chomping === "+") {
    value += "\n".repeat(Math.max(breaks, 0));
    if (at < text.length) to = at;
  } else if (!chomping && previous && breaks) value += "\n";
  return scalar(from, to, value, style);
}
