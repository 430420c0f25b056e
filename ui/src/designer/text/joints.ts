import type { Joint, Outline, Path, Resource, ResourceType, Types } from "../model";
import { changeTo } from "./changing";
import { itemsOf, startsWith, withValue } from "./data";
import { fitsOf } from "./fitting";
import { linksIn } from "./links";
import { checkNeed, needsOf, type Offer } from "./needs";
import { referenceTo } from "./references";
import { resourceNamed } from "./resources";
import { styleOf } from "./style";
import { flowText } from "./writing";

const MAX_OFFERED = 8;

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
  const isTyped = sourceType && outline.syntax === "cloudformation";
  const offers = [
    ...(isTyped ? references(outline, [source, sourceType], [target, targetType]) : []),
    ...needsOf(outline, source, target, sourceType),
  ];
  let refusal: unknown = new Error(`${from} already depends on ${to}.`);
  const found = offers.flatMap(({ wanted, ...joint }) => {
    try {
      return [{ ...joint, edits: changeTo(outline, wanted()) }];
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
  const style = { ...styleOf(outline), isJson: false, shortTags: true };
  const mentions = linksIn(outline).filter(({ target }) => target === to[0]);
  const fits = fitsOf(outline, from, to).filter(
    ({ path }) => !mentions.some(({ whole }) => startsWith(whole, propertyOf(path))),
  );
  const best = fits.sort((a, b) => b.score - a.score).slice(0, MAX_OFFERED);
  return best.map(({ path, attribute }) => {
    const [property, { name }] = [propertyOf(path), to[0]];
    const held = outline.at(property);
    let given = attribute ? `!GetAtt ${name}.${attribute}` : `!Ref ${name}`;
    if (property !== path) given = `[${itemsOf(held).length ? "…, " : ""}${given}]`;
    else if (held) given += `, in place of ${flowText(held, style).replace(/(.{40}).+/, "$1…")}`;
    return {
      label: `${property.slice(from[0].propertiesPath.length).join(".")}: ${given}`,
      kind: "reference",
      wanted: () => withValue(outline.at([]), path, referenceTo(outline, name, attribute)),
    };
  });
}

/** Of a new item, it is the list. */
const propertyOf = (path: Path) => (typeof path.at(-1) === "number" ? path.slice(0, -1) : path);
