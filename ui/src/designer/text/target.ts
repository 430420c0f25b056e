import type { Field, Outline, Resource, ResourceType } from "../model";
import { wordsOf } from "./slots";

/** A resource as something to refer to. */
export interface Target {
  type: string;
  /** What it is called, in full and then ever shorter: `internetgateway`, `gateway`. */
  nouns: string[];
  attributes: [string, Field][];
  /** The attribute that `Ref` gives, if that is known. */
  ref: string | undefined;
  properties: Record<string, Field>;
}

export function targetOf(
  outline: Outline,
  { type, propertiesPath }: Resource,
  described?: ResourceType,
): Target {
  const kind = type === "Kubernetes::Object" && outline.at([...propertiesPath, "Manifest", "kind"]);
  const name = typeof kind === "string" ? kind : (type.split("::").at(-1) ?? "");
  // Terraform's types begin with their provider.
  const words = wordsOf(name).slice(type.startsWith("Terraform::") ? 1 : 0);
  return {
    type,
    nouns: words.map((_, at) => words.slice(at).join("")),
    attributes: Object.entries(described?.attributes ?? {}),
    ref: described?.ref || undefined,
    properties: described?.properties.fields ?? {},
  };
}

/** The attribute that is its own id, name or ARN. */
export function ownAttribute({ nouns, attributes }: Target, ending: string) {
  const names = [...nouns, ""].map((noun) => noun + ending);
  return attributes.find(([name]) => names.includes(wordsOf(name).join("")))?.[0];
}
