import type { Schema } from "../../api/types";
import type { Edit, Outline, Resource, Types } from "../model";

export interface ResourceFormProps {
  outline: Outline;
  resource: Resource;
  types: Types;
  /** Those of this file. */
  problems: Schema<"TemplateProblem">[];
  onEdit: (edits: Edit[], renamedTo?: string) => void;
}

export function ResourceForm({ resource }: ResourceFormProps) {
  return <p>{resource.type}</p>;
}
