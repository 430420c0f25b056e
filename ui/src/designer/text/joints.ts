import type { Joint, Outline, Path, Resource, ResourceType, Types } from "../model";
import { changeTo } from "./changing";
import { isMapping, itemsOf, keysOf, same, withValue } from "./data";
import { fitsOf } from "./fitting";
import { linksIn } from "./links";
import { referenceTo } from "./references";
import { isRepeated, resourceNamed } from "./resources";
import { styleOf } from "./style";
import { flowText } from "./writing";

const MAX_OFFERED = 8;

/** A joint with the data that the file would then hold. */
type Offer = Omit<Joint, "edits"> & { wanted: unknown };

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

/** What a line from the one that needs the other could stand for, the best first. */
export async function joints(
  outline: Outline,
  from: string,
  to: string,
  types: Types,
): Promise<Joint[]> {
  const [source, target] = [resourceNamed(outline, from), resourceNamed(outline, to)];
  checkNeed(outline, from, to);
  const [sourceType, targetType] = await Promise.all([
    types.get(source.type),
    types.get(target.type),
  ]);
  const offers =
    outline.syntax === "tosca"
      ? requirements(outline, source, target, sourceType)
      : [
          ...(sourceType ? references(outline, [source, sourceType], [target, targetType]) : []),
          ...dependsOn(outline, source, to),
        ];
  let refusal: unknown = new Error(`${from} already depends on ${to}.`);
  const found = offers.flatMap(({ wanted, ...joint }) => {
    try {
      return [{ ...joint, edits: changeTo(outline, wanted) }];
    } catch (error) {
      refusal = error;
      return [];
    }
  });
  if (!found.length) throw refusal;
  return found;
}

function references(
  outline: Outline,
  from: [Resource, ResourceType],
  to: [Resource, ResourceType | undefined],
): Offer[] {
  const style = styleOf(outline);
  const fits = fitsOf(outline, from, to).sort((a, b) => b.score - a.score);
  return fits.slice(0, MAX_OFFERED).flatMap(({ path, attribute }) => {
    const value = referenceTo(outline, to[0].name, attribute);
    const isItem = typeof path.at(-1) === "number";
    const held = isItem ? itemsOf(outline.at(path.slice(0, -1))) : [outline.at(path)];
    if (held.some((one) => same(one, value))) return [];
    const name = path.slice(from[0].propertiesPath.length, isItem ? -1 : undefined).join(".");
    const given = attribute ? `!GetAtt ${to[0].name}.${attribute}` : `!Ref ${to[0].name}`;
    const old =
      !isItem && held[0] ? flowText(held[0], { ...style, isJson: false, shortTags: true }) : "";
    const label = `${name}: ${isItem ? `[${held.length ? "…, " : ""}${given}]` : given}${old && `, in place of ${old.slice(0, 40)}`}`;
    return [{ label, kind: "reference", wanted: withValue(outline.at([]), path, value) }];
  });
}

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
  return [{ label: "DependsOn", kind: "dependency", wanted: withNeeds(outline, source, needs) }];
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
    const wanted = withValue(outline.at([]), taken ?? [...list, held.length, name], target.name);
    return [
      {
        label: `${name}: ${target.name}${old ? `, in place of ${old}` : ""}`,
        kind: "dependency",
        wanted,
      },
    ];
  });
}
