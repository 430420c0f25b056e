import type { Field, Outline, ResourceType } from "../model";
import { changeTo } from "./changing";
import { keysOf, type Mapping, withValue } from "./data";
import { WORDS } from "./resources";

/** Something of the right shape to fill in. */
export function placeholderOf(field: Field): unknown {
  if (field.default != null) return field.default;
  if (field.allowed?.length === 1 && field.kind === "text") return field.allowed[0];
  if (field.kind === "object") return requiredOf(field);
  if (field.kind === "number") return field.bounds?.minimum ?? 0;
  return { map: {}, list: [], boolean: false, text: "", any: "" }[field.kind ?? "any"];
}

function requiredOf({ fields = {} }: Field) {
  const required = Object.entries(fields).filter(([, one]) => one.required);
  return Object.fromEntries(required.map(([key, one]) => [key, placeholderOf(one)]));
}

/** `given` is laid over the placeholders. */
function laidOver(placeholder: unknown, given: unknown): unknown {
  if (!keysOf(placeholder).length || !keysOf(given).length) return given;
  const [under, over] = [placeholder as Mapping, given as Mapping];
  const laid = Object.entries(over).map(([key, one]) => [key, laidOver(under[key], one)]);
  return { ...under, ...Object.fromEntries(laid) };
}

function freshName({ syntax, resources, parameters, at }: Outline, type: string) {
  const words = (type.split(/::|\./).at(-1) ?? "").split(/[^A-Za-z0-9]+/).filter(Boolean);
  // Terraform's types begin with their provider.
  const own = type.startsWith("Terraform::") && words.length > 1 ? words.slice(1) : words;
  const title = own.map((one) => one.charAt(0).toUpperCase() + one.slice(1)).join("") || "Resource";
  // A node's name is by default its object's, where capitals are not allowed.
  const stem =
    syntax === "tosca" ? title.replace(/(?<=[a-z])(?=[A-Z])/g, "-").toLowerCase() : title;
  const taken = new Set([
    ...resources.map((one) => one.name),
    ...parameters,
    ...keysOf(at(WORDS[syntax].section)),
  ]);
  let name = stem;
  for (let count = 2; taken.has(name); count++) name = stem + count;
  return name;
}

export function addResource(outline: Outline, type: ResourceType, properties: Mapping = {}) {
  const words = WORDS[outline.syntax];
  const kind = (properties.Manifest as Mapping | undefined)?.kind;
  const name = freshName(outline, typeof kind === "string" ? kind : type.name);
  const required = requiredOf(type.properties);
  const filled = keysOf(properties).length ? laidOver(required, properties) : required;
  const resource = {
    [words.type]: type.name,
    ...(keysOf(filled).length > 0 && { [words.properties]: filled }),
  };
  const wanted = withValue(outline.at([]), [...words.section, name], resource);
  return { name, edits: changeTo(outline, wanted) };
}
