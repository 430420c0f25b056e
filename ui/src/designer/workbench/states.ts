import type { Box } from "../../canvas/picture";
import { folded } from "../../pages/stacks/folding";
import type { States } from "../../pages/stacks/Launch";
import type { Outline } from "../model";
import { finderOf } from "../text/resources";
import type { Crumb } from "./navigation";

/** Those of the nested stack at the trail's end, by the names that they have in it. */
export function statesWithin(states: States, trail: Crumb[]): States {
  const prefix = trail.map(({ resource }) => `${resource}/`).join("");
  const within = Object.entries(states).filter(([name]) => name.startsWith(prefix));
  return Object.fromEntries(within.map(([name, its]) => [name.slice(prefix.length), its]));
}

/** With a plan's or an apply's states, and further boxes for what it deletes. */
export function coloured(boxes: Box[], states: States, outline: Outline | undefined): Box[] {
  const find = finderOf(outline?.resources ?? []);
  // What a loop makes is rolled up into its box, as a nested stack's resources are.
  const standings = Object.entries(states).map(([name, its]) => {
    const [outermost = name] = name.split("/");
    const box = find(outermost)?.name ?? outermost;
    return { ...its, name: box === outermost ? name : `${box}/${name}` };
  });
  const all = new Map(boxes.map((box) => [box.name, box]));
  for (const stated of folded(standings, "").boxes) {
    all.set(stated.name, { ...stated, opens: false, ...all.get(stated.name) });
  }
  return [...all.values()];
}
