// Which properties of one resource could hold which attribute of another.
import type { Field, Outline, Path, Resource, ResourceType } from "../model";
import { functionOf, itemsOf } from "./data";

export interface Fit {
  /** From the root of the file. In a list, it is that of a new item. */
  path: Path;
  /** None for what `Ref` gives. */
  attribute?: string;
  /** The higher, the surer. */
  score: number;
}

interface Slot {
  path: Path;
  /** The words of its name, and of the name of what holds it. */
  words: string[];
  field: Field;
  isRequired: boolean;
}

const MAX_DEPTH = 4;
const ENDINGS = ["id", "arn", "name", "url", "identifier"];
// They would match half of all types.
const VAGUE = ["", "group", "configuration", "resource", "object", "key", "version", "type"];

/** In the singular: `SubnetIds` and `subnet_ids` are both `subnet id`. */
const wordsOf = (name: string) =>
  (name.replace(/(ID|ARN)s/, "$1").match(/[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*/g) ?? []).map((word) =>
    word
      .toLowerCase()
      .replace(/ies$/, "y")
      .replace(/(?<!s)s$/, ""),
  );

/** The texts that it has, or could have without a new item in a list of maps. */
function* slotsOf(outline: Outline, field: Field, path: Path, depth = 0): Generator<Slot> {
  const value = outline.at(path);
  if (depth > MAX_DEPTH || functionOf(value)) return;
  for (const [key, inner] of Object.entries(field.fields ?? {})) {
    const [at, words, isRequired] = [[...path, key], wordsOf(key), !!inner.required];
    const [held, { item }] = [outline.at(at), inner];
    if (inner.kind === "text") yield { path: at, words, field: inner, isRequired };
    else if (inner.kind === "list" && item?.kind === "text") {
      const field = { ...item, format: item.format || inner.format };
      if (held == null || Array.isArray(held))
        yield { path: [...at, itemsOf(held).length], words, field, isRequired };
    } else if (inner.kind === "list" && item) {
      // Terraform takes a single block without its list.
      const places = Array.isArray(held)
        ? held.map((_, index) => [...at, index])
        : held
          ? [at]
          : [];
      for (const place of places) yield* slotsOf(outline, item, place, depth + 1);
    } else yield* slotsOf(outline, inner, at, depth + 1);
  }
}

interface Target {
  type: string;
  /** Like `security group`. */
  noun: string[];
  attributes: [string, Field][];
}

function byFormat({ field }: Slot, { type, attributes }: Target) {
  if (!field.format?.startsWith(`${type}.`)) return undefined;
  const ending = field.format.slice(type.length + 1);
  const attribute = attributes.find(([, one]) => one.format === field.format)?.[0];
  // An id is what `Ref` gives, and so is a name where no attribute has the format.
  const isRef = !attribute || (ending === "Id" && /Id$/.test(attribute));
  return { attribute: isRef ? undefined : attribute, score: 10, ending: ending.toLowerCase() };
}

function byName({ words, field }: Slot, { noun, attributes }: Target) {
  if (field.allowed?.length || field.format?.includes("::")) return undefined;
  const ending = ENDINGS.find((one) => one === words.at(-1));
  const stem = (ending ? words.slice(0, -1) : words).join("");
  const tails = noun.map((_, at) => noun.slice(at).join(""));
  const suffixes = words.map((_, at) => words.slice(at, ending ? -1 : undefined).join(""));
  const tail = tails.find((one) => suffixes.includes(one) && (one === tails[0] || one === stem));
  if (tail === undefined || (VAGUE.includes(tail) && !(ending && tail === tails[0])))
    return undefined;
  const wantsArn = /^\^?\(?arn:/.test(String(field.bounds?.pattern));
  const wanted = ending === "identifier" ? "id" : (ending ?? (wantsArn ? "arn" : undefined));
  const names = wanted ? [...tails, ""].map((one) => one + wanted) : [];
  const attribute = attributes.find(([name]) => names.includes(wordsOf(name).join("")))?.[0];
  return {
    attribute,
    score: 4 + Number(tail === tails[0]) * 2 + Number(tail === stem),
    ending: wanted,
  };
}

export function fitsOf(
  outline: Outline,
  [from, fromType]: [Resource, ResourceType],
  [to, toType]: [Resource, ResourceType | undefined],
): Fit[] {
  const isTerraform = to.type.startsWith("Terraform::");
  const kind =
    to.type === "Kubernetes::Object" && outline.at([...to.propertiesPath, "Manifest", "kind"]);
  const name = typeof kind === "string" ? kind : (to.type.split("::").at(-1) ?? "");
  const noun = wordsOf(name).slice(isTerraform ? 1 : 0);
  const target = { type: to.type, noun, attributes: Object.entries(toType?.attributes ?? {}) };
  return [...slotsOf(outline, fromType.properties, from.propertiesPath)].flatMap((slot) => {
    const found = byFormat(slot, target) ?? byName(slot, target);
    const isOwnName = from.type === to.type && slot.words.join("") === `${noun.join("")}name`;
    if (!found || isOwnName) return [];
    const held = outline.at(slot.path);
    const depth = slot.path.length - from.propertiesPath.length;
    const score = found.score + Number(slot.isRequired) - depth / 2 - (held ? 3 : 0);
    return [{ path: slot.path, attribute: found.attribute, score }];
  });
}
