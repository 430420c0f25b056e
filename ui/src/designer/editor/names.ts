import { unique } from "../../lib/collections";
import type { Outline, Path } from "../model";
import type { Choice } from "./choices";

export const named = (
  label: string,
  sort: string,
  type?: string,
  description?: string,
): Choice => ({
  label,
  detail: type ?? sort.toLowerCase(),
  card: () => ({ title: label, facts: [type ? `${sort}, ${type}` : sort], description }),
});

const builtIn = (sort: string, descriptions: Record<string, string>) =>
  Object.entries(descriptions).map(([name, description]) => ({
    ...named(name, sort, undefined, description),
    boost: -20,
  }));

export const pseudoParameters = builtIn("Pseudo parameter", {
  "AWS::AccountId": "The account of the stack's connection to AWS.",
  "AWS::NoValue": "Leaves the property out.",
  "AWS::NotificationARNs": "The stack's notification topics.",
  "AWS::Partition": "The partition of the stack's connection to AWS, like aws.",
  "AWS::Region": "The region of the stack's connection to AWS.",
  "AWS::StackId": "The stack's identifier.",
  "AWS::StackName": "The name of the outermost stack.",
  "AWS::URLSuffix": "The domain of AWS's services, like amazonaws.com.",
});

export const keywords = builtIn("Keyword", {
  SELF: "The node that this is written in.",
  HOST: "The nodes that host this one.",
});

export function parameters(outline: Outline | undefined) {
  return (outline?.parameters ?? []).map((name) => {
    const textAt = (...path: Path) => {
      const value = outline?.at(path);
      return typeof value === "string" ? value : undefined;
    };
    const isTosca = outline?.syntax === "tosca";
    const part = (key: string) =>
      isTosca
        ? textAt("topology_template", "inputs", name, key.toLowerCase())
        : textAt("Parameters", name, key);
    const choice = named(name, isTosca ? "Input" : "Parameter", part("Type"), part("Description"));
    return { ...choice, boost: 10 };
  });
}

export const conditions = (outline: Outline | undefined) =>
  (outline?.conditions ?? []).map((name) => named(name, "Condition"));

/** What may follow these arguments of Fn::FindInMap. One that a function gives is undefined. */
export function mappingKeys(outline: Outline | undefined, before: (string | undefined)[]) {
  const [mapping, row] = before;
  if (!before.length) return (outline?.mappings ?? []).map((name) => named(name, "Mapping"));
  const keysAt = (...path: Path) => {
    const value = outline?.at(["Mappings", `${mapping}`, ...path]);
    return value && typeof value === "object" ? Object.keys(value) : [];
  };
  const rows = row ? [row] : keysAt();
  const keys = before.length === 1 ? rows : unique(rows.flatMap((one) => keysAt(one)));
  return keys.map((name) => named(name, "Key"));
}
