// What can stand at a place. Completion offers these, and hover looks the word up among them.
import type { Field, Path } from "../model";
import { type Card, cardOfField, cardOfType, kindOf } from "./cards";
import type { Knowledge } from "./knowledge";
import type { Place } from "./place";
import { namesAt } from "./references";
import { REQUIREMENT, SECTIONS } from "./sections";

export interface Choice {
  label: string;
  detail?: string | undefined;
  boost?: number;
  card: () => Card | Promise<Card>;
  /** It is a key, and this is its value. */
  field?: Field;
  /** What has to follow it, like the dot before an attribute. */
  suffix?: string;
}

export interface Choices {
  /** The word, or the part of it, that they would replace. */
  place: Place;
  choices: Choice[];
}

export async function choicesAt(place: Place, known: Knowledge): Promise<Choices> {
  if (place.role === "tag") return { place, choices: [] };
  if (wantsType(place)) return { place, choices: types(known) };
  const names = place.role === "key" ? undefined : await namesAt(place, known);
  if (names) return names;
  const isProperty = /^[Pp]roperties$/.test(`${place.resource?.rest[0]}`);
  const field = (await fieldOf(place, known, isProperty)) ?? {};
  const keys = place.role === "value" ? [] : keysOf(field, isProperty);
  return { place, choices: place.role === "key" ? keys : [...keys, ...valuesOf(field)] };
}

const wantsType = ({ role, path, resource }: Place) =>
  role !== "key" &&
  (/^[Tt]ype$/.test(`${resource?.rest}`) ||
    path.at(-1) === "get_nodes_of_type" ||
    (path[0] === "node_types" && path[2] === "derived_from"));

const types = ({ types }: Knowledge): Choice[] =>
  types.names.map((label) => ({
    label,
    card: async () => cardOfType(label, await types.get(label)),
  }));

async function fieldOf({ path, resource, syntax }: Place, known: Knowledge, isProperty: boolean) {
  const [section, ...rest] = resource?.rest ?? [];
  if (!resource || !(isProperty || section === "requirements"))
    return fieldAt(SECTIONS[syntax], path);
  const type = await known.types.get(resource.type);
  if (isProperty) return fieldAt(type?.properties, rest);
  if (rest.length !== 1) return rest.length === 2 ? REQUIREMENT : undefined;
  const fields = type?.requirements?.map(({ name, targets }): [string, Field] => [
    name,
    { kind: "text", description: `Met by a node of the type ${targets.join(", ")}.` },
  ]);
  return { fields: Object.fromEntries(fields ?? []) };
}

function fieldAt(field: Field | undefined, [step, ...rest]: Path): Field | undefined {
  if (!field || step === undefined) return field;
  if (step === "Fn::If") return rest[0] ? fieldAt(field, rest.slice(1)) : undefined;
  return fieldAt(field.fields?.[step] ?? field.item ?? undefined, rest);
}

const keysOf = ({ fields = {} }: Field, isProperty: boolean): Choice[] =>
  Object.entries(fields).map(([label, field]) => ({
    label,
    field,
    detail: field.required ? `required, ${kindOf(field)}` : kindOf(field),
    boost: field.required ? 50 : 0,
    card: () => cardOfField(label, field, isProperty),
  }));

const valuesOf = ({ kind, allowed = [], description }: Field): Choice[] =>
  (kind === "boolean" ? ["true", "false"] : allowed).map((label) => ({
    label,
    card: () => ({ title: label, facts: ["An allowed value"], description }),
  }));
