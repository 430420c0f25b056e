import type { Field, Outline, ResourceType } from "../model";
import { changeTo } from "./changing";
import { keysOf, type Mapping, withValue } from "./data";
import { WORDS } from "./resources";

/** What the schema leaves no doubt about. */
function settledOf(field: Field): unknown {
  if (field.default != null) return field.default;
  if (field.allowed?.length === 1 && field.kind === "text") return field.allowed[0];
  return field.kind === "object" ? requiredOf(field) : undefined;
}

/** Something of the right shape to fill in. */
export function placeholderOf(field: Field): unknown {
  const settled = settledOf(field);
  if (settled !== undefined) return settled;
  if (field.kind === "number") return field.bounds?.minimum ?? 0;
  return { object: {}, map: {}, list: [], boolean: false, text: "", any: "" }[field.kind ?? "any"];
}

/** No value is made up, since the check would then not say that it is missing. */
function requiredOf({ fields = {} }: Field): Mapping {
  const required = Object.entries(fields).filter(([, one]) => one.required);
  const settled = required.map(([key, one]) => [key, settledOf(one)]);
  return Object.fromEntries(settled.filter(([, value]) => value !== undefined));
}

/** `given` is laid over what is settled. */
function laidOver(settled: unknown, given: unknown): unknown {
  if (!keysOf(settled).length || !keysOf(given).length) return given;
  const [under, over] = [settled as Mapping, given as Mapping];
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
