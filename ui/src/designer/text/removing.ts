import type { Outline, Path } from "../model";
import { changeTo } from "./changing";
import { valueAt, withValue } from "./data";
import { linksIn } from "./links";
import { isRepeated, resourceNamed } from "./resources";
import { entriesIn } from "./writing";

const NO_VALUE = { Ref: "AWS::NoValue" };

/** What is left empty goes too, down to the first `depth` steps of the path. */
export function pruned(data: unknown, path: Path, depth: number): unknown {
  // A function needs all its arguments.
  if (path.at(-2) === "Fn::If") return withValue(data, path, NO_VALUE);
  const parent = path.slice(0, -1);
  const isOnly = parent.length > depth && entriesIn(valueAt(data, parent)).length === 1;
  return isOnly ? pruned(data, parent, depth) : withValue(data, path, undefined);
}

/** The last goes first, so that the others keep their places in a list. */
const without = (outline: Outline, places: [Path, number][]) =>
  places.reduceRight((data, [path, depth]) => pruned(data, path, depth), outline.at([]));

/** Other references to it stay, for the validator to point out. */
export function removeResource(outline: Outline, name: string) {
  const resource = resourceNamed(outline, name);
  const needs = linksIn(outline).flatMap(({ target, line, whole }): [Path, number][] =>
    target === resource && line?.kind === "dependency"
      ? [[whole, resourceNamed(outline, line.from).path.length]]
      : [],
  );
  let { path } = resource;
  // A loop goes with the last thing that it repeats.
  while (isRepeated({ path }) && entriesIn(outline.at(path.slice(0, -1))).length === 1)
    path = path.slice(0, -2);
  return changeTo(outline, withValue(without(outline, needs), path, undefined));
}
