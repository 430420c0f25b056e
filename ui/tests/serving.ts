// For tests in Python: each line of input asks for an outline or an edit, and gets a line back.
import { createInterface } from "node:readline";
import type { Edit, Outline, ResourceType } from "../src/designer/model";
import * as edits from "../src/designer/text/edits";
import { applied } from "../src/designer/text/layout";
import { outlineOf } from "../src/designer/text/outline";
import { finderOf } from "../src/designer/text/resources";

import { randomEdits } from "./random";

let outline: Outline;
const after = (made: Edit[]) => applied(outline.text, made);

const others = { ...edits };
const calls = {
  open(text: string, file: string) {
    const found = outlineOf(text, file);
    if (!found) throw new Error("It does not parse.");
    outline = found;
    return { resources: outline.resources, lines: outline.lines, data: outline.at([]) };
  },
  random: (seed: number, count: number) => [...randomEdits(seed, count)],
  find: (names: string[]) => names.map(finderOf(outline.resources)).map((one) => one?.name),
  addResource(type: ResourceType) {
    const added = edits.addResource(outline, type);
    return { name: added.name, text: after(added.edits) };
  },
  async joints(from: string, to: string, types: Record<string, ResourceType>) {
    const found = await edits.joints(outline, from, to, {
      names: [],
      get: async (name) => types[name],
    });
    return found.map((joint) => ({ ...joint, text: after(joint.edits) }));
  },
};

for await (const line of createInterface(process.stdin)) {
  const [name, ...given] = JSON.parse(line);
  try {
    const result =
      name in calls ? await calls[name](...given) : after(others[name](outline, ...given));
    console.log(JSON.stringify({ result }));
  } catch (error) {
    if (error.constructor !== Error) throw error;
    console.log(JSON.stringify({ refusal: error.message }));
  }
}
