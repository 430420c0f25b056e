import { type ComponentProps, type ReactNode, useId } from "react";
import { unique } from "../lib/collections";

type InputProps = ComponentProps<"input"> & { label: ReactNode; hint?: ReactNode };

interface Trimmings {
  label: ReactNode;
  hint?: ReactNode;
  /** What is wrong with the value. */
  fault?: string | undefined;
  /** A small button, across from the label. */
  aside?: ReactNode;
}

function Frame(props: Trimmings & { children: (ties: object) => ReactNode }) {
  const { label, hint, fault, aside, children } = props;
  const id = useId();
  return (
    <div className={fault ? "field bad" : "field"}>
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": `${id}-hint`, "aria-invalid": fault ? true : undefined })}
      {aside}
      <span id={`${id}-hint`} className="note">
        {fault && <span className="field-fault">{fault}</span>}
        {hint}
      </span>
    </div>
  );
}

export function Field({ label, hint, fault, aside, ...input }: InputProps & Trimmings) {
  return (
    <Frame {...{ label, hint, fault, aside }}>
      {(ties) => <input {...ties} autoComplete="off" {...input} />}
    </Frame>
  );
}

type ChoiceProps = ComponentProps<"select"> &
  Trimmings & {
    /** What it means to choose nothing. */
    blank: string;
    choices: string[];
  };

export function Choice({ label, hint, fault, aside, blank, choices, ...select }: ChoiceProps) {
  // A value that is no longer a choice would otherwise be in force unseen.
  const shown = unique([...choices, String(select.value ?? "")]).filter(Boolean);
  return (
    <Frame {...{ label, hint, fault, aside }}>
      {(ties) => (
        <select {...ties} {...select}>
          <option value="">{blank}</option>
          {shown.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      )}
    </Frame>
  );
}

export function Tick({ label, hint, ...input }: InputProps) {
  return (
    <label className="tick">
      <input type="checkbox" {...input} />
      <span>
        {label}
        {hint && <span className="note">{hint}</span>}
      </span>
    </label>
  );
}
