import type { Schema } from "../api/types";
import type { Line } from "../canvas/picture";
import type { Node } from "./text/tree";

export type ResourceType = Schema<"ResourceType">;
export type Field = Schema<"FormField">;
export type Path = (string | number)[];

/** Offsets in the text as it is stored, with its byte order mark and its carriage returns. */
export interface Span {
  from: number;
  to: number;
}

/** As CodeMirror takes it. Those of one list all refer to the text before any is made. */
export interface Edit extends Span {
  insert: string;
}

export interface Resource {
  name: string;
  type: string;
  span: Span;
  /** Where it and its properties are, from the root of the file. */
  path: Path;
  propertiesPath: Path;
  /** The file of a nested stack, relative to this one. */
  nested?: string;
}

export interface Outline {
  text: string;
  tree: Node;
  syntax: "cloudformation" | "tosca";
  format: "yaml" | "json";
  resources: Resource[];
  lines: Line[];
  /** Or TOSCA's inputs. */
  parameters: string[];
  conditions: string[];
  mappings: string[];
  /** Plain data, in which `!Ref x` is `{Ref: "x"}`. */
  at: (path: Path) => unknown;
}

/** What a line that has been drawn could stand for. */
export interface Joint {
  /** Like `VpcId: !Ref Network`, or `DependsOn`. */
  label: string;
  kind: Line["kind"];
  edits: Edit[];
}

export interface Types {
  /** All that can be chosen for this template. */
  names: string[];
  /** Undefined if there is no such type, or it cannot be had. It is fetched only once. */
  get: (name: string) => Promise<ResourceType | undefined>;
  /** More names may come. */
  isLoading?: boolean;
  /** Sentences on why some names are missing. */
  failures?: string[];
}
