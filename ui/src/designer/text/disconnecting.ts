import type { Line } from "../../canvas/picture";
import { unique } from "../../lib/collections";
import type { Outline, Path, Resource } from "../model";
import { changeTo } from "./changing";
import { functionOf, startsWith } from "./data";
import { type Link, linksIn } from "./links";
import { SUBSTITUTED } from "./mentions";
import { pruned } from "./removing";
import { resourceNamed } from "./resources";

// Under these keys, to say less can be to allow more.
const RESTRICTING =
  /^(statement|condition|(not_?)?principal|source_?(arn|account)|permissions_?boundary)s?$/i;

/** It removes one value that is nothing but the reference. All else is left to the user. */
export function disconnect(outline: Outline, line: Line) {
  const [links, owner] = [linksIn(outline), resourceNamed(outline, line.from)];
  const meant = links.filter(
    ({ line: one }) =>
      one?.from === line.from &&
      one.to === line.to &&
      one.kind === line.kind &&
      (!line.label || one.label === line.label),
  );
  const [link] = meant;
  if (!link) throw new Error(`${line.from} has no such line to ${line.to}.`);
  const places = unique(meant.map((one) => placeOf(outline, one, owner).join(".")));
  const refusal = (reason: string) =>
    new Error(`${reason}: ${places.join(", ")}. Change it in the text.`);
  if (places.length > 1) throw refusal(`${line.from} mentions ${line.to} in several places`);
  if (line.kind === "reference" && isInPolicy(outline, link, owner))
    throw refusal(`${line.to} is part of a policy, which could allow more without it`);
  const hasOthers = links.some((one) => one !== link && startsWith(one.path, link.whole));
  if (hasOthers || !isWholeValue(outline, link, owner))
    throw refusal(`${line.to} is only a part of a longer value`);
  return changeTo(outline, pruned(outline.at([]), link.whole, owner.path.length));
}

function isInPolicy({ at }: Outline, { whole }: Link, { path, propertiesPath }: Resource) {
  const manifest = [...propertiesPath, "Manifest"];
  const isKubernetesPolicy = `${at([...manifest, "kind"])}`.endsWith("Policy");
  return (
    (isKubernetesPolicy && startsWith(whole, [...manifest, "spec"])) ||
    whole.slice(path.length).some((key) => RESTRICTING.test(`${key}`))
  );
}

function isWholeValue(outline: Outline, link: Link, owner: Resource) {
  if (expressionOf(outline, link, owner).length < link.whole.length) return false;
  if (!link.isSubstituted) return true;
  const text = outline.at([...link.whole, "Fn::Sub"]);
  return typeof text === "string" && text === text.match(SUBSTITUTED)?.[0];
}

/** The outermost function around a mention. Each branch of an `If` stands by itself. */
function expressionOf({ at, syntax }: Outline, { whole }: Link, owner: Resource): Path {
  const around = whole.map((_, end) => whole.slice(0, end)).slice(owner.path.length + 1);
  return (
    around.find((path) => ![undefined, "Fn::If"].includes(functionOf(at(path), syntax))) ?? whole
  );
}

function placeOf(outline: Outline, link: Link, owner: Resource) {
  const start = startsWith(link.whole, owner.propertiesPath) ? owner.propertiesPath : owner.path;
  return expressionOf(outline, link, owner).slice(start.length);
}
