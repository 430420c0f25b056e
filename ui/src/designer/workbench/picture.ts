import type { EditorState, Text } from "@codemirror/state";
import type { Schema } from "../../api/types";
import type { Box, Line } from "../../canvas/picture";
import type { Outline } from "../model";
import { OBJECT } from "../palette/starters";
import { finderOf } from "../text/resources";

export type Problem = Schema<"TemplateProblem">;
type Checked = Schema<"CheckedResource">;

export const resourceAt = (outline: Outline | undefined, offset: number) =>
  outline?.resources.find(({ span }) => span.from <= offset && offset <= span.to);

/** Where the words of a line begin. The line may be gone by now. */
export function offsetOf(doc: Text, number: number) {
  const { from, text } = doc.line(Math.min(Math.max(number, 1), doc.lines));
  return from + Math.max(text.search(/\S/), 0);
}

/** A blank line goes with what is above it, since it is most often about to be typed in. */
export function resourceAtCursor(outline: Outline | undefined, { doc, selection }: EditorState) {
  const { head } = selection.main;
  let { number } = doc.lineAt(head);
  while (number > 1 && !doc.line(number).text.trim()) number--;
  return resourceAt(outline, head) ?? resourceAt(outline, offsetOf(doc, number));
}

const pairOf = ({ from, to }: Line) => `${from}\n${to}`;

/** What the server sees and the text does not spell out: includes, and implied requirements. */
export function unwritten(outline: Outline | undefined, checked: Checked[]) {
  const find = finderOf(outline?.resources ?? []);
  const boxOf = (name: string) => find(name)?.name ?? name;
  const written = new Set(outline?.lines.map(pairOf));
  const lines = checked
    .flatMap(({ name, depends_on }) =>
      depends_on.map((to): Line => ({ from: boxOf(name), to: boxOf(to), kind: "reference" })),
    )
    .filter((line) => line.from !== line.to && !written.has(pairOf(line)));
  return {
    resources: checked.filter(({ name }) => !find(name)),
    lines: [...new Map(lines.map((line) => [pairOf(line), line])).values()],
  };
}

export function graphOf(outline: Outline | undefined, more: ReturnType<typeof unwritten>) {
  const boxes = new Map<string, Box>();
  const written = (outline?.resources ?? []).map((one) => {
    const kind = one.type === OBJECT && outline?.at([...one.propertiesPath, "Manifest", "kind"]);
    return typeof kind === "string" ? { ...one, type: `Kubernetes ${kind}` } : one;
  });
  for (const { name, type, nested } of [...written, ...more.resources]) {
    if (!boxes.has(name)) boxes.set(name, { name, type, opens: !!nested });
  }
  const implied = more.lines.filter(({ from, to }) => boxes.has(from) && boxes.has(to));
  return { boxes: [...boxes.values()], lines: [...(outline?.lines ?? []), ...implied] };
}

/** Each resource's worst problem, in its own lines or in its nested file. */
export function faultsOf(problems: Problem[], blame: (problem: Problem) => string[]) {
  const faults = new Map<string, Box["fault"]>();
  for (const problem of problems) {
    for (const name of blame(problem)) {
      if (faults.get(name) !== "bad")
        faults.set(name, problem.severity === "error" ? "bad" : "warn");
    }
  }
  return faults;
}
