// Between a value and what is typed for it.
import { range } from "../../lib/format";
import type { Field, Outline, Path } from "../model";
import { functionOf, isMapping } from "../text/data";
import { isInManifest, toKubectl } from "../text/meaning";

export type Shape = "scalar" | "function" | "list" | "map";

/** What is written decides, since it may not be what the schema asks for. */
export function shapeOf(value: unknown, { kind }: Field, syntax: Outline["syntax"]): Shape {
  if (functionOf(value, syntax)) return "function";
  if (Array.isArray(value) || (value == null && kind === "list")) return "list";
  const isMap = isMapping(value) || (value == null && (kind === "map" || kind === "object"));
  return isMap ? "map" : "scalar";
}

function literal(text: string) {
  if (text === "true" || text === "false") return text === "true";
  return Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : text;
}

const isUntyped = ({ kind = "any" }: Field) => kind === "any";
/** Like `"80"`, which is text where 80 would be a number. */
const isQuotedLiteral = (text: string) =>
  /^".+"$/.test(text) && typeof literal(text.slice(1, -1)) !== "string";

/** A map or a list, if the text is one in JSON. */
function structureIn(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Text that looks like something else was meant as text, and so is what takes its place. */
const isMeantAsText = (value: unknown) =>
  typeof value === "string" && !!value && (toKubectl(value) !== value || !!structureIn(value));

export function typedValue(text: string, field: Field, replaced: unknown) {
  if (field.kind === "text") return text;
  if (!isUntyped(field)) return literal(text);
  if (isQuotedLiteral(text)) return text.slice(1, -1);
  return isMeantAsText(replaced) ? text : (structureIn(text) ?? literal(text));
}

const TEXTS = ["labels", "annotations", "matchLabels", "nodeSelector", "args", "command"];
const DATA = ["data", "stringData", "binaryData"];

/** A manifest has no schema here, but Kubernetes takes only text in these places. */
export function takesOnlyText(path: Path) {
  const [outer, parent, key] = path.slice(-3).map(String);
  const isData = outer === "Manifest" && DATA.includes(`${parent}`);
  return (
    isInManifest(path) &&
    (isData || TEXTS.includes(`${parent}`) || (outer === "env" && key === "value"))
  );
}

export function shownValue(value: unknown, field: Field) {
  const needsQuotes = typeof value === "string" && isUntyped(field) && literal(value) !== value;
  return needsQuotes ? `"${value}"` : String(value ?? "");
}

const size = (least: unknown, most: unknown, unit: string) =>
  least === 1 && most === undefined ? "not empty" : range(least || undefined, most, unit);

/** What the schema says of the values that it takes. */
export function factsOf({ bounds = {}, default: preset, secret }: Field) {
  return [
    range(bounds.minimum, bounds.maximum, ""),
    size(bounds.minLength, bounds.maxLength, " characters"),
    size(bounds.minItems, bounds.maxItems, " in the list"),
    preset != null && `by default ${JSON.stringify(preset)}`,

    secret && "secret, so better given by a parameter",
  ].filter((one) => typeof one === "string");
}

/** Whether it, or anything that it has or could have inside, is named so. */
export function matches(
  filter: string,
  name: string | number,
  value: unknown,
  field: Field = {},
): boolean {
  if (`${name}`.toLowerCase().includes(filter)) return true;
  const written = typeof value === "object" && value ? Object.entries(value) : [];
  return (
    written.some(([key, one]) => matches(filter, key, one)) ||
    Object.entries(field.fields ?? {}).some(([key, one]) => matches(filter, key, undefined, one)) ||
    (!!field.item && matches(filter, "", undefined, field.item))
  );
}
