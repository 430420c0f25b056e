import type { Outline } from "../model";
import { isMapping, keysOf, valueAt } from "./data";
import { linksIn } from "./links";
import { dataOf } from "./meaning";
import { parse } from "./parser";
import { resourcesOf, WORDS } from "./resources";
import { Unreadable } from "./scalars";
import type { Node } from "./tree";

/** Undefined if the text does not parse. */
export function read(text: string) {
  try {
    const tree = parse(text);
    return { tree, data: dataOf(tree) };
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

/** Undefined if the text does not parse. An empty one does. */
export function outlineOf(text: string, fileName: string): Outline | undefined {
  const found = read(text);
  if (!found || typeof found.data !== "object") return undefined;
  const { tree, data } = found;
  const isTosca = isMapping(data) && "tosca_definitions_version" in data;
  const syntax = isTosca ? "tosca" : "cloudformation";
  const at: Outline["at"] = (path) => valueAt(data, path);
  const outline = {
    text,
    tree,
    syntax,
    format: formatOf(tree, fileName),
    resources: resourcesOf(tree, data, syntax),
    parameters: keysOf(at(WORDS[syntax].parameters)),
    conditions: keysOf(at(["Conditions"])).filter((name) => !name.startsWith("Fn::")),
    mappings: keysOf(at(["Mappings"])),
    at,
  } as const;
  const lines = linksIn(outline).flatMap(({ line }) => line ?? []);
  const distinct = new Map(lines.map((line) => [Object.values(line).join("\n"), line]));
  return { ...outline, lines: [...distinct.values()] };
}

function formatOf(tree: Node, fileName: string): Outline["format"] {
  const [first] = tree.kind === "map" ? tree.entries : [];
  if (!first) return /\.json$/i.test(fileName) ? "json" : "yaml";
  return tree.kind === "map" && tree.style === "flow" && first.key?.style === '"' ? "json" : "yaml";
}
