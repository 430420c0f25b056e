import type { Schema } from "../../api/types";
import { ParameterFields, type Values } from "./ParameterFields";

export type States = Record<string, { state: string; note?: string; type: string }>;

interface Props {
  template: Schema<"TemplateFiles">;
  parameters: Schema<"TemplateParameter">[];
  stack: string;
  values: Values;
  onChange: (given: { stack: string; values: Values }) => void;
  /** Why it cannot be planned now, if it cannot. */
  objection: string | null | undefined;
  onStates: (states: States) => void;
}

export function Launch({ parameters, stack, values, onChange }: Props) {
  return (
    <ParameterFields
      parameters={parameters}
      values={values}
      onChange={(values) => onChange({ stack, values })}
    />
  );
}
