import type { Line } from "../../canvas/picture";
import type { Outline, Resource } from "../model";
import { startsWith } from "./data";
import { type Mention, mentionsIn } from "./mentions";
import { finderOf, LOOP, WORDS } from "./resources";

export interface Link extends Mention {
  target: Resource;
  /** None where the mention is outside any resource, or only a label. */
  line?: Line;
}

/** The mentions that are of resources. */
export function linksIn(template: Omit<Outline, "lines">): Link[] {
  const { resources, syntax } = template;
  const find = finderOf(resources);
  const byKey = Map.groupBy(resources, ({ path }) => path.at(-1));
  const ownerOf = ({ path }: Mention) => {
    let depth = WORDS[syntax].section.length;
    while (`${path[depth]}`.startsWith(LOOP)) depth += 2;
    return byKey.get(path[depth])?.find((one) => startsWith(path, one.path));
  };
  return mentionsIn(template).flatMap((mention): Link[] => {
    const [target, owner] = [find(mention.name), ownerOf(mention)];
    if (!target) return [];
    if (!owner || owner === target || mention.role === "label") return [{ ...mention, target }];
    const [section, key, requirement] = mention.path.slice(owner.path.length).map(String);
    const isProperty = section === WORDS[syntax].properties && key;
    const line: Line = {
      from: owner.name,
      to: target.name,
      kind: mention.role === "dependency" ? "dependency" : "reference",
      label: isProperty ? key : section === "requirements" ? requirement : section,
    };
    return [{ ...mention, target, line }];
  });
}
