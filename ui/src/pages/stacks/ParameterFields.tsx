import type { Schema } from "../../api/types";
import { Choice, Field } from "../../components/Fields";
import { capitalised, plain } from "../../lib/format";

type Parameter = Schema<"TemplateParameter">;
/** As typed. A blank one is not given. */
export type Values = Record<string, string>;

interface Props {
  parameters: Parameter[];
  values: Values;
  /** Those of a stack that exists. A blank field keeps one that was given. */
  kept?: Record<string, unknown> | null | undefined;
  onChange: (values: Values) => void;
}

export function ParameterFields({ parameters, values, kept, onChange }: Props) {
  if (!parameters.length) return null;
  return (
    <div className="pairs">
      {parameters.map((parameter) => (
        <ParameterField
          key={parameter.name}
          parameter={parameter}
          value={values[parameter.name] ?? ""}
          kept={kept?.[parameter.name]}
          onChange={(value) => onChange({ ...values, [parameter.name]: value })}
        />
      ))}
    </div>
  );
}

function range(noun: string, least: number | undefined, most: number | undefined) {
  if (least === undefined) return most === undefined ? "" : `at most ${most}${noun}`;
  return most === undefined ? `at least ${least}${noun}` : `${least} to ${most}${noun}`;
}

const isList = ({ type }: Parameter) => /^(CommaDelimitedList|List<)/.test(type);

function hintOf(parameter: Parameter) {
  const { type, bounds, pattern, allowed, description } = parameter;
  const rules = [
    type === "Json" && "JSON",
    isList(parameter) && "separated by commas",
    isList(parameter) && allowed.length && `each one of ${allowed.join(", ")}`,
    range("", bounds.MinValue, bounds.MaxValue),
    range(type === "Json" ? " entries" : " characters", bounds.MinLength, bounds.MaxLength),
    pattern && `matching ${pattern}`,
  ].filter(Boolean);
  const sentences = [description.trim(), capitalised(rules.join("; "))].filter(Boolean);
  return sentences.map((one) => (/[.?!]$/.test(one) ? one : `${one}.`)).join(" ");
}

function blankOf({ default: usual, no_echo }: Parameter, kept: unknown) {
  const shown = (value: unknown) => (no_echo ? "(hidden)" : plain(value) || "empty");
  if (kept !== undefined) return `Now: ${shown(kept)}`;
  return usual === null ? undefined : `Default: ${shown(usual)}`;
}

interface FieldProps {
  parameter: Parameter;
  value: string;
  kept: unknown;
  onChange: (value: string) => void;
}

/** Patterns and lengths are left to the server, whose rules differ from the browser's. */
function ParameterField({ parameter, value, kept, onChange }: FieldProps) {
  const { name, type, allowed, bounds, no_echo } = parameter;
  const blank = blankOf(parameter, kept);
  const choices = type === "Boolean" && !allowed.length ? ["true", "false"] : allowed;
  const shared = {
    label: name,
    hint: hintOf(parameter),
    required: !blank,
    value,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  if (choices.length && !no_echo && !isList(parameter))
    return <Choice {...shared} blank={blank ?? "Choose…"} choices={choices} />;
  const kind = no_echo
    ? { type: "password", autoComplete: "new-password" }
    : type === "Number" && {
        type: "number",
        step: "any",
        min: bounds.MinValue,
        max: bounds.MaxValue,
      };
  return <Field {...shared} {...kind} placeholder={blank ?? "Required"} spellCheck={false} />;
}
