// Which properties of one resource could hold which attribute of another.
import type { Outline, Path, Resource, ResourceType } from "../model";
import { type Slot, slotsOf, wordsOf } from "./slots";
import { ownAttribute, type Target, targetOf } from "./target";

interface Match {
  /** None for what `Ref` gives. */
  attribute?: string;
  /** The higher, the surer. */
  score: number;
}

export interface Fit extends Match {
  /** From the root of the file. In a list, it is that of a new item. */
  path: Path;
}

const ENDINGS = ["id", "arn", "name", "url", "identifier"];
// They would match half of all types.
const VAGUE = ["group", "configuration", "resource", "object", "key", "version", "type"];
// Of a schema's pattern.
const ONLY_ARNS = /^\^?arn:[^|]*$/;

function byFormat({ field: { format } }: Slot, { type, attributes }: Target): Match[] {
  if (!format?.startsWith(`${type}.`)) return [];
  return [{ attribute: attributes.find(([, one]) => one.format === format)?.[0], score: 10 }];
}

/** Like `SubnetIds` or `role_arn`. */
function byNoun({ words, field }: Slot, target: Target): Match[] {
  const ending = ENDINGS.find((one) => one === words.at(-1));
  const stem = ending ? words.slice(0, -1) : words;
  const tails = stem.map((_, at) => stem.slice(at).join(""));
  const [full] = target.nouns;
  const noun = target.nouns.find((one) => (one === full ? tails.includes(one) : one === tails[0]));
  if (!noun || (VAGUE.includes(noun) && !(ending && noun === full))) return [];
  const score = 4 + Number(noun === full) * 2 + Number(noun === tails[0]);
  if (ending)
    return [{ attribute: ownAttribute(target, ending === "identifier" ? "id" : ending), score }];
  const arn = ownAttribute(target, "arn");
  if (arn && ONLY_ARNS.test(`${field.bounds?.pattern}`))
    return [{ attribute: arn, score: score + 0.5 }];
  // A name like `Role` does not say which is meant, so both are offered.
  const saysArn = /\barn\b/i.test(`${field.description} ${field.bounds?.pattern}`);
  return arn ? [{ score }, { attribute: arn, score: score + (saysArn ? 0.5 : -0.5) }] : [{ score }];
}

/** Like `AllocationId`, which the other makes and gives under the same name. */
function byAttribute({ words }: Slot, { attributes, properties }: Target): Match[] {
  if (words.length < 2 || !ENDINGS.includes(words.at(-1) ?? "")) return [];
  const found = attributes.find(
    ([name]) => !(name in properties) && wordsOf(name).join() === words.join(),
  );
  return found ? [{ attribute: found[0], score: 4 }] : [];
}

function matchesOf(slot: Slot, target: Target) {
  if (slot.field.format?.includes("::")) return byFormat(slot, target);
  if (slot.field.allowed?.length) return [];
  const named = byNoun(slot, target);
  return named.length ? named : byAttribute(slot, target);
}

export function fitsOf(
  outline: Outline,
  [from, fromType]: [Resource, ResourceType],
  [to, toType]: [Resource, ResourceType | undefined],
): Fit[] {
  const target = targetOf(outline, to, toType);
  const referred = target.ref;
  return [...slotsOf(outline, fromType.properties, from.propertiesPath)].flatMap((slot) => {
    const { path, words, field } = slot;
    const depth = path.length - from.propertiesPath.length;
    // That is its own name, and not the other's.
    if (from.type === to.type && depth === 1 && words.join("") === `${target.nouns[0]}name`)
      return [];
    const bonus = Number(!!field.required) - depth / 2 - (outline.at(path) ? 3 : 0);
    return matchesOf(slot, target).map(({ attribute, score }) => ({
      path,
      attribute: attribute === referred ? undefined : attribute,
      score: score + bonus,
    }));
  });
}
