import type { Outline } from "../model";
import { styleOf } from "./style";

/** The function that gives a resource, or an attribute of it, as this file would spell it. */
export function referenceTo(outline: Outline, name: string, attribute?: string): unknown {
  if (outline.syntax === "tosca")
    return { get_attribute: [name, ...(attribute ?? "tosca_id").split(".")] };
  if (!attribute) return { Ref: name };
  return { "Fn::GetAtt": styleOf(outline).shortTags ? `${name}.${attribute}` : [name, attribute] };
}

export const parameterReference = ({ syntax }: Outline, name: string) =>
  syntax === "tosca" ? { get_input: name } : { Ref: name };
