import type { Line } from "../../canvas/picture";
import type { Outline, Path } from "../model";
import { changeTo } from "./changing";
import { functionOf, same, startsWith, valueAt, withValue } from "./data";
import { type Link, linksIn } from "./links";
import { isRepeated, resourceNamed } from "./resources";
import { entriesIn } from "./writing";

const NO_VALUE = { Ref: "AWS::NoValue" };

/** What is left empty goes too, down to the first `depth` steps of the path. */
function pruned(data: unknown, path: Path, depth: number): unknown {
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

export function disconnect(outline: Outline, line: Line) {
  const links = linksIn(outline);
  const { path } = resourceNamed(outline, line.from);
  const isMeant = ({ line: one }: Link) =>
    one?.from === line.from &&
    one.to === line.to &&
    one.kind === line.kind &&
    (!line.label || one.label === line.label);
  const places = links.filter(isMeant).map((link) => {
    const place = expressionOf(outline, link, path.length);
    const hasOthers = links.some(
      (one) => one.target !== link.target && startsWith(one.path, place),
    );
    if (hasOthers || JSON.stringify(outline.at(place)).includes("\\n"))
      throw new Error(
        `${line.to} is only a part of a longer value of ${link.line?.label} in ${line.from}. Take it out in the form or the text.`,
      );
    return place;
  });
  if (!places.length) throw new Error(`${line.from} has no such line to ${line.to}.`);
  const distinct = places.filter((one, at) => !same(one, places[at - 1]));
  return changeTo(
    outline,
    without(
      outline,
      distinct.map((one) => [one, path.length]),
    ),
  );
}

/** The outermost function around a mention. Each branch of an `If` stands by itself. */
function expressionOf({ at, syntax }: Outline, { whole }: Link, depth: number) {
  const around = whole.map((_, end) => whole.slice(0, end)).slice(depth + 1);
  return (
    around.find((path) => ![undefined, "Fn::If"].includes(functionOf(at(path), syntax))) ?? whole
  );
}
