import type { Outline, Path, Resource } from "../model";
import { valueAt } from "./data";
import { entriesOf, entryAt } from "./meaning";
import type { Node } from "./tree";

export const LOOP = "Fn::ForEach::";
/** Of a loop, in the name of a resource. */
export const VARIABLE = /[$&]\{\w+\}/g;

export const WORDS = {
  cloudformation: {
    section: ["Resources"],
    parameters: ["Parameters"],
    type: "Type",
    properties: "Properties",
    needs: "DependsOn",
  },
  tosca: {
    section: ["topology_template", "node_templates"],
    parameters: ["topology_template", "inputs"],
    type: "type",
    properties: "properties",
    needs: "requirements",
  },
};

/** What a loop repeats is listed once, under the name that is written, like `Queue${Team}`. */
export function resourcesOf(root: Node, data: unknown, syntax: Outline["syntax"]) {
  const words = WORDS[syntax];
  const found = new Map<string, Resource>();
  const gather = (section: Path) => {
    const written = entryAt(root, section);
    for (const [key, entry] of written ? entriesOf(written.value) : []) {
      const path = [...section, key];
      if (key.startsWith(LOOP)) gather([...path, 2]);
      if (key.startsWith("Fn::")) continue;
      const copied = [...section, String(valueAt(data, [...path, "copy"]))];
      const type = valueAt(data, [...path, words.type]) ?? valueAt(data, [...copied, "type"]);
      let name = key;
      for (let count = 2; found.has(name); count++) name = `${key} (${count})`;
      found.set(name, {
        name,
        type: typeof type === "string" ? type : "",
        span: { from: entry.from, to: entry.value.to },
        path,
        propertiesPath: [...path, words.properties],
        nested: nestedFile(type, valueAt(data, [...path, "Properties"])),
      });
    }
  };
  gather(words.section);
  return [...found.values()];
}

function nestedFile(type: unknown, properties: unknown) {
  if (type !== "Tradewind::Stack" && type !== "AWS::CloudFormation::Stack") return undefined;
  const file = valueAt(properties, [type === "Tradewind::Stack" ? "Template" : "TemplateURL"]);
  return typeof file === "string" && file && !file.includes("://") ? file : undefined;
}

export const isRepeated = ({ path }: Pick<Resource, "path">) => `${path.at(-3)}`.startsWith(LOOP);

/** For the names that a loop makes of it, with a group for each variable. */
export function patternOf({ path }: Resource) {
  const parts = String(path.at(-1)).split(VARIABLE);
  const escaped = parts.map((part) => part.replace(/[^\w]/g, "\\$&"));
  return new RegExp(`^${escaped.join("([^:]+)")}$`);
}

/** Finds a resource by its name, or by one that a loop makes of it. */
export function finderOf(resources: Resource[]) {
  const named = new Map(resources.map((one) => [one.name, one]));
  const fixedLength = ({ name }: Resource) => name.replace(VARIABLE, "").length;
  const repeated = resources
    .filter(isRepeated)
    .sort((a, b) => fixedLength(b) - fixedLength(a))
    .map((one) => [patternOf(one), one] as const);
  return (name: string) => named.get(name) ?? repeated.find(([one]) => one.test(name))?.[1];
}

export function resourceNamed({ resources }: Outline, name: string) {
  const found = resources.find((one) => one.name === name);
  if (!found) throw new Error(`There is no resource ${name}.`);
  return found;
}
