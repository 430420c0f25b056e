import { useMemo, useState } from "react";
import type { States } from "../../pages/stacks/Launch";
import { type Check, useCheck } from "../project/checking";
import type { Project } from "../project/Project";
import { beside } from "../project/paths";
import type { Sheet } from "../project/Sheet";
import { faultsOf, graphOf, offsetOf, resourceAt, unwritten } from "./picture";
import { coloured } from "./states";

/** The boxes and lines of one file. `check` is that of the main file. */
export function useGraph(project: Project, sheet: Sheet, check: Check, states: States) {
  const { outline } = sheet.reading;
  const isMain = sheet.name === project.main;
  const isNested = !isMain && !!outline?.resources.length;
  const nestedCheck = useCheck(isNested ? project.templateFrom(sheet.name) : undefined);
  const { data, isOutdated } = isMain ? check : nestedCheck;

  // An answer is compared with the text that it is about, and not with a later one.
  const [seen, setSeen] = useState<Seen>({ more: { resources: [], lines: [] } });
  if (!isOutdated && data?.resources !== seen.resources) {
    setSeen({ resources: data?.resources, more: unwritten(outline, data?.resources ?? []) });
  }
  const graph = useMemo(() => graphOf(outline, seen.more), [outline, seen]);

  const problems = check.data?.problems;
  const faults = useMemo(
    () =>
      faultsOf(problems ?? [], ({ file, line }) => {
        const { state, reading } = sheet;
        if (file === sheet.name) {
          return [resourceAt(reading.outline, offsetOf(state.doc, line))?.name ?? ""];
        }
        return (reading.outline?.resources ?? [])
          .filter(({ nested }) => nested && beside(sheet.name, nested) === file)
          .map(({ name }) => name);
      }),
    [problems, sheet],
  );
  const boxes = useMemo(
    () =>
      coloured(graph.boxes, states, outline).map((box) => ({
        ...box,
        fault: faults.get(box.name),
      })),
    [graph, states, outline, faults],
  );
  return { boxes: useUnchanged(boxes), lines: useUnchanged(graph.lines), checked: seen.resources };
}

interface Seen {
  resources?: NonNullable<Check["data"]>["resources"];
  more: ReturnType<typeof unwritten>;
}

/** Most edits and answers change nothing in the picture, which is costly to draw. */
function useUnchanged<Value>(value: Value): Value {
  const text = useMemo(() => JSON.stringify(value), [value]);
  return useMemo(() => JSON.parse(text), [text]);
}
