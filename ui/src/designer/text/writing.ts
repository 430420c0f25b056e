// Data as new text. Its lines end in "\n".
import { functionOf, isMapping, keysOf } from "./data";
import { toKubectl } from "./meaning";
import type { Style } from "./style";
import type { Scalar } from "./tree";

const SYNTAX = /^[\s,[\]{}#&*!|>'"%@`]|^[-?:](\s|$)|^(---|\.\.\.)|:(\s|$)|\s#|\s$|^(<<|=)$/;
// Other readers, CloudFormation's among them, take these for dates and for numbers in base 60.
const AMBIGUOUS = /^\d{4}-\d\d?-\d\d?($|[Tt ])|^[-+]?\d[\d_]*(:[0-5]?\d)+$|^[-+]?\.(inf|nan)$/i;
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/gu;
const isPrintable = (text: string) => text.search(UNPRINTABLE) < 0;

const escaped = (text: string) =>
  JSON.stringify(text).replace(
    UNPRINTABLE,
    (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** It keeps the quotes that it `had`. */
export function scalarText(value: unknown, style: Style, inFlow: boolean, had?: Scalar["style"]) {
  if (typeof value !== "string") return String(value);
  if (style.isJson || !isPrintable(value)) return escaped(value);
  const isPlain =
    toKubectl(value) === value &&
    !SYNTAX.test(value) &&
    !AMBIGUOUS.test(value) &&
    !(inFlow && /[,[\]{}?]|^:/.test(value));
  const quote = had === '"' || had === "'" ? had : isPlain ? "" : style.quote;
  return quote === "'" ? `'${value.replaceAll("'", "''")}'` : quote ? escaped(value) : value;
}

/** A function's tag and argument. One tag cannot follow another, and its scalar is always text. */
function shortForm(value: unknown, style: Style): [string, unknown] | undefined {
  const name = style.shortTags && functionOf(value, "cloudformation");
  if (!name || !isMapping(value) || !/^(Ref|Fn::\w+)$/.test(name)) return undefined;
  const argument = value[name];
  const fits = typeof argument === "string" || (typeof argument === "object" && argument);
  return fits && !functionOf(argument, "cloudformation")
    ? [`!${name.replace("Fn::", "")}`, argument]
    : undefined;
}

/** With a key for each entry of a map. */
export type Item = [key: string | undefined, value: unknown];

export const entriesIn = (value: unknown): Item[] =>
  Array.isArray(value)
    ? value.map((one) => [undefined, one])
    : Object.entries(isMapping(value) ? value : {});

/** JSON is spread over lines if the `indent` of its first is given. */
export function flowText(value: unknown, style: Style, indent?: string): string {
  const short = shortForm(value, style);
  if (short) return `${short[0]} ${flowText(short[1], style)}`;
  if (typeof value !== "object" || !value) return scalarText(value, style, true);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const items = entriesIn(value);
  if (indent === undefined || !style.isJson || !items.length)
    return open + items.map((one) => flowEntry(one, style)).join(commaOf(style)) + close;
  const inner = indent + style.step;
  const lines = items.map((one) => `\n${inner}${flowEntry(one, style, inner)}`);
  return `${open}${lines.join(",")}\n${indent}${close}`;
}

export const commaOf = (style: Style) => (style.colon === ":" ? "," : ", ");

export function flowEntry([key, value]: Item, style: Style, indent?: string): string {
  const text = flowText(value, style, indent);
  if (key !== undefined) return scalarText(key, style, true) + style.colon + text;
  return style.pairs && keysOf(value).length === 1 ? text.slice(1, -1) : text;
}

const isBlockText = (text: string) =>
  /^\S.*\n/.test(text) &&
  !/\n\s*\n$|[ \t]\n?$/.test(text) &&
  isPrintable(text.replace(/[\n\t]/g, ""));

/** What follows the colon of a key that stands at `indent`. */
export function blockText(value: unknown, style: Style, indent: string): string {
  const short = shortForm(value, style);
  if (short)
    return ` ${short[0]}${briefText(short[1], style) ?? blockText(short[1], style, indent)}`;
  if (typeof value === "string" && style.blockTexts && isBlockText(value)) {
    const lines = value.replace(/\n$/, "").replace(/^(?=.)/gm, indent + style.step);
    return ` ${value.endsWith("\n") ? "|" : "|-"}\n${lines}`;
  }
  if (typeof value !== "object" || !value) return ` ${scalarText(value, style, false)}`;
  if (!isSpread(value, style)) return ` ${flowText(value, style)}`;
  const inner = indent + (Array.isArray(value) ? style.listStep : style.step);
  return entriesIn(value)
    .map((one) => `\n${inner}${blockEntry(one, style, inner)}`)
    .join("");
}

/** A function's arguments read best in one line, if they fit. */
function briefText(value: unknown, style: Style) {
  const text = typeof value === "object" && flowText(value, style);
  return text && text.length <= 60 && !text.includes("\\n") ? ` ${text}` : undefined;
}

/** Whether it takes a line for each entry. */
const isSpread = (value: unknown, style: Style) =>
  entriesIn(value).length > 0 &&
  !shortForm(value, style) &&
  !(style.pairs && functionOf(value, "tosca") && briefText(value, style));

/** What follows a dash that stands at `indent`, and any anchor after the dash. */
export function itemText(value: unknown, style: Style, indent: string, hasAnchor = false) {
  if (hasAnchor || !isSpread(value, style))
    return blockText(value, { ...style, listStep: style.listStep || "  " }, indent);
  const lines = entriesIn(value).map((one) => blockEntry(one, style, `${indent}  `));
  return ` ${lines.join(`\n${indent}  `)}`;
}

export const blockEntry = ([key, value]: Item, style: Style, indent: string): string =>
  key === undefined
    ? `-${itemText(value, style, indent)}`
    : `${scalarText(key, style, false)}:${blockText(value, style, indent)}`;
