// Dependencies that are no reference: `DependsOn`, and TOSCA's requirements.
import type { Joint, Outline, Path, Resource, ResourceType } from "../model";
import { isMapping, itemsOf, keysOf, withValue } from "./data";
import { linksIn } from "./links";
import { isRepeated, resourceNamed } from "./resources";

/** A joint with the data that the file would then hold. */
export type Offer = Omit<Joint, "edits"> & { wanted: () => unknown };

/** Throws if `from` cannot wait for `to`. */
export function checkNeed(outline: Outline, from: string, to: string) {
  if (from === to) throw new Error(`${from} cannot depend on itself.`);
  if (isRepeated(resourceNamed(outline, to)))
    throw new Error(`A loop makes several of ${to}. Name the one that you mean in the text.`);
  const lines = linksIn(outline).flatMap(({ line, role }) => (line && role !== "copy" ? line : []));
  const needs = Map.groupBy(lines, (line) => line.from);
  const ways = new Map([[to, [from, to]]]);
  for (const [name, way] of ways) {
    if (name === from) throw new Error(`That would make a cycle: ${way.join(" → ")}.`);
    for (const line of needs.get(name) ?? [])
      if (!ways.has(line.to)) ways.set(line.to, [...way, line.to]);
  }
}

/** The ways in which one could come to wait for the other, the plainest last. */
export const needsOf = (
  outline: Outline,
  source: Resource,
  target: Resource,
  type?: ResourceType,
) =>
  outline.syntax === "tosca"
    ? requirements(outline, source, target, type)
    : dependsOn(outline, source, target.name);

/** A resource's first `DependsOn` goes after its type, where it is seen. */
function withNeeds(outline: Outline, { path }: Resource, needs: unknown) {
  const resource = outline.at(path);
  const keys = keysOf(resource);
  const [before, own] = [
    keys.slice(0, keys.indexOf("Type") + 1),
    isMapping(resource) ? resource : {},
  ];
  const order = Object.fromEntries([...before, "DependsOn"].map((key) => [key, own[key]]));
  return withValue(outline.at([]), path, { ...order, ...own, DependsOn: needs });
}

function dependsOn(outline: Outline, source: Resource, to: string): Offer[] {
  const held = outline.at([...source.path, "DependsOn"]);
  const names = held == null || held === "" ? [] : [held].flat();
  if (names.includes(to)) return [];
  const needs = names.length || Array.isArray(held) ? [...names, to] : to;
  return [
    { label: "DependsOn", kind: "dependency", wanted: () => withNeeds(outline, source, needs) },
  ];
}

function requirements(
  outline: Outline,
  source: Resource,
  target: Resource,
  type?: ResourceType,
): Offer[] {
  const list: Path = [...source.path, "requirements"];
  const held = itemsOf(outline.at(list));
  const fitting = (type?.requirements ?? []).filter(
    ({ name, targets }) => name !== "dependency" && targets.includes(target.type),
  );
  return [...fitting, { name: "dependency", many: true }].flatMap(({ name, many }) => {
    const places = held.flatMap((one, at): Path[] => {
      const path = [...list, at, name];
      return keysOf(one).includes(name)
        ? [isMapping(outline.at(path)) ? [...path, "node"] : path]
        : [];
    });
    if (places.some((path) => outline.at(path) === target.name)) return [];
    const taken = many ? undefined : places[0];
    const old = taken && outline.at(taken);
    const wanted = () =>
      withValue(outline.at([]), taken ?? [...list, held.length, name], target.name);
    return [
      {
        label: `${name}: ${target.name}${old ? `, in place of ${old}` : ""}`,
        kind: "dependency",
        wanted,
      },
    ];
  });
}
