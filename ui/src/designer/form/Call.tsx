import type { AriaAttributes } from "react";
import type { Path } from "../model";
import { keysOf, valueAt } from "../text/data";
import { setValue } from "../text/edits";
import { Control } from "./Control";
import { type Attempt, useForm } from "./context";
import { Typed } from "./Typed";

// Their arguments are one path, which reads best in one line.
const SEPARATORS: Record<string, string> = {
  "Fn::GetAtt": ".",
  get_attribute: ", ",
  get_property: ", ",
  get_input: ", ",
};

/** A function's name and argument. `isBrief` if the argument takes no rows of its own. */
export function callOf(value: unknown) {
  const [name = ""] = keysOf(value);
  const argument = valueAt(value, [name]);
  const isPath =
    Array.isArray(argument) &&
    name in SEPARATORS &&
    argument.every((one) => typeof one !== "object");
  return { name, argument, isBrief: isPath || typeof argument !== "object" || !argument };
}

function stepsOf(text: string, name: string) {
  if (name === "Fn::GetAtt") return text.split(/\.(.*)/s, 2);
  return text.split(",").map((step) => (/^\s*\d+\s*$/.test(step) ? Number(step) : step.trim()));
}

interface CallProps extends AriaAttributes {
  id: string;
  path: Path;
  attempt: Attempt;
}

export const FunctionName = ({ name }: { name: string }) => (
  <code className="function">{name.replace("Fn::", "")}</code>
);

/** A function whose argument fits in one box. */
export function Call({ path, attempt, ...rest }: CallProps) {
  const { outline, edit } = useForm();
  const { name, argument } = callOf(outline.at(path));
  const save = (value: unknown) => attempt(() => edit(setValue(outline, [...path, name], value)));
  return (
    <div className="call">
      <FunctionName name={name} />
      {Array.isArray(argument) ? (
        <Typed
          {...rest}
          className="control"
          isName
          value={argument.join(SEPARATORS[name])}
          onSave={(text) => save(stepsOf(text, name))}
        />
      ) : (
        <Control {...rest} field={{ kind: "text" }} value={argument} onSave={save} />
      )}
    </div>
  );
}
