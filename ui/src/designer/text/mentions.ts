import type { Outline, Path } from "../model";
import { functionOf, isMapping, itemsOf, keysOf, valueAt } from "./data";
import { LOOP } from "./resources";

export const SIGNAL_URL = "Tradewind::SignalUrl::";
/** In the text of a `Sub`. A loop's variable may be part of the name. */
export const SUBSTITUTED = /\$\{\s*((?:[^!{}.\s$&]|[$&]\{\w+\})+)(?:[^{}]|\{\w+\})*\}/g;

/** A place where something is named that may be a resource. */
export interface Mention {
  name: string;
  /** Of the text that holds the name. */
  path: Path;
  /** Of the function, or of the entry of a list like `DependsOn`. */
  whole: Path;
  /** A copy takes a value without waiting. A label makes no line at all. */
  role: "reference" | "dependency" | "copy" | "label";
  /** The text is that of a `Sub`. */
  isSubstituted?: boolean;
}

type Template = Pick<Outline, "syntax" | "resources" | "parameters" | "at">;

export function mentionsIn(template: Template): Mention[] {
  const found: Mention[] = [];
  const path: Path = [];
  const visit = (value: unknown, hidden: unknown[]) => {
    if (typeof value !== "object" || !value) return;
    const name = functionOf(value, template.syntax);
    if (name) {
      const read = template.syntax === "tosca" ? inToscaFunction : inFunction;
      const inner = read(name, (value as never)[name], [...path]);
      found.push(...inner.filter((one) => !hidden.includes(one.name)));
    }
    for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      path.push(key);
      visit(inner, `${key}`.startsWith(LOOP) ? [...hidden, itemsOf(inner)[0]] : hidden);
      path.pop();
    }
  };
  const isTosca = template.syntax === "tosca";
  visit(template.at([]), isTosca ? ["SELF", "HOST", "SOURCE", "TARGET"] : template.parameters);
  return [...found, ...(isTosca ? inTopology(template) : inDependsOn(template))];
}

function inFunction(name: string, argument: unknown, whole: Path): Mention[] {
  if (name !== "Ref" && name !== "Fn::GetAtt" && name !== "Fn::Sub") return [];
  const isList = Array.isArray(argument);
  const first = isList ? argument[0] : argument;
  const path = isList ? [...whole, name, 0] : [...whole, name];
  const mention = (named: string, more?: Partial<Mention>): Mention => ({
    name: named.replace(SIGNAL_URL, ""),
    role: named.startsWith(SIGNAL_URL) ? "label" : "reference",
    path,
    whole,
    ...more,
  });
  if (typeof first !== "string") {
    const computed = valueAt(first, ["Fn::Sub"]);
    return typeof computed === "string" ? [mention(computed, { path: [...path, "Fn::Sub"] })] : [];
  }
  if (name !== "Fn::Sub") return [mention(first.replace(/\..*/, ""))];
  const given = keysOf(itemsOf(argument)[1]);
  return [...first.matchAll(SUBSTITUTED)]
    .filter(([all]) => !given.includes(all.slice(2, -1).trim()))
    .map(([, named = ""]) => mention(named, { isSubstituted: true }));
}

function inToscaFunction(name: string, argument: unknown, whole: Path): Mention[] {
  const [node] = itemsOf(argument);
  if (typeof node !== "string" || !/^get_(attribute|property)$/.test(name)) return [];
  const role = name === "get_property" ? "copy" : "reference";
  return [{ name: node, role, path: [...whole, name, 0], whole }];
}

/** The name at a path, or those in a list there. */
function named(template: Template, path: Path, role: Mention["role"], whole?: Path): Mention[] {
  const value = template.at(path);
  if (Array.isArray(value)) return value.flatMap((_, at) => named(template, [...path, at], role));
  const isName = typeof value === "string" || typeof value === "number";
  return isName ? [{ name: `${value}`, role, path, whole: whole ?? path }] : [];
}

const inDependsOn = (template: Template) =>
  template.resources.flatMap(({ path }) => named(template, [...path, "DependsOn"], "dependency"));

function inTopology(template: Template) {
  const under = (path: Path): Path[] => {
    const value = template.at(path);
    return [...(Array.isArray(value) ? value.keys() : keysOf(value))].map((key) => [...path, key]);
  };
  const requirement = (whole: Path) =>
    under(whole).flatMap((path) =>
      named(template, isMapping(template.at(path)) ? [...path, "node"] : path, "dependency", whole),
    );
  const section = (name: string) => under(["topology_template", name]);
  const labels = [
    ...template.resources.map(({ path }) => [...path, "copy"]),
    ...section("groups").map((path) => [...path, "members"]),
    ...section("policies").flatMap((one) => under(one).map((path) => [...path, "targets"])),
    ...section("workflows").flatMap((one) =>
      under([...one, "steps"]).map((path) => [...path, "target"]),
    ),
    ...section("substitution_mappings").flatMap((one) => under(one).map((path) => [...path, 0])),
  ];
  return [
    ...template.resources.flatMap(({ path }) =>
      under([...path, "requirements"]).flatMap(requirement),
    ),
    ...labels.flatMap((path) => named(template, path, "label")),
  ];
}
