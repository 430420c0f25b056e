import { type AriaAttributes, useState } from "react";
import { unique } from "../../lib/collections";
import type { Field } from "../model";
import { Typed } from "./Typed";
import { shownValue, typedValue } from "./values";

interface ControlProps extends AriaAttributes {
  id?: string;
  field: Field;
  value: unknown;
  onSave: (value: unknown) => boolean;
}

/** For a text, a number or a truth value. It gives the empty text for none. */
export function Control({ field, value, onSave, ...rest }: ControlProps) {
  const shown = shownValue(value, field);
  // What is saved while it is half typed says nothing of its kind.
  const [replaced, setReplaced] = useState(value);
  const save = (text: string) => onSave(text === shown ? value : typedValue(text, field, replaced));
  const preset = field.default == null ? undefined : `${field.default}`;
  const choices = field.kind === "boolean" ? ["true", "false"] : field.allowed;
  if (!choices?.length) {
    const inputMode = field.kind === "number" ? "decimal" : undefined;
    return (
      <Typed
        {...rest}
        className="control"
        inputMode={inputMode}
        placeholder={preset}
        value={shown}
        onFocus={() => setReplaced(value)}
        onSave={save}
      />
    );
  }
  return (
    <select
      {...rest}
      className="control"
      value={shown}
      onChange={(event) => save(event.target.value)}
    >
      <option value="">{preset ? `Not set (${preset})` : "Not set"}</option>
      {unique([...choices, shown])
        .filter(Boolean)
        .map((one) => (
          <option key={one}>{one}</option>
        ))}
    </select>
  );
}
