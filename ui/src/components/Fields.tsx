import { type ComponentProps, type ReactNode, useId } from "react";
import { unique } from "../lib/collections";

type InputProps = ComponentProps<"input"> & { label: ReactNode; hint?: ReactNode };

export function Field({ label, hint, ...input }: InputProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input id={id} aria-describedby={`${id}-hint`} autoComplete="off" {...input} />
      <span id={`${id}-hint`} className="note">
        {hint}
      </span>
    </div>
  );
}

type ChoiceProps = ComponentProps<"select"> & {
  label: string;
  hint?: string;
  /** What it means to choose nothing. */
  blank: string;
  choices: string[];
};

export function Choice({ label, hint, blank, choices, ...select }: ChoiceProps) {
  const id = useId();
  // A value that is no longer a choice would otherwise be in force unseen.
  const shown = unique([...choices, String(select.value ?? "")]).filter(Boolean);
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} aria-describedby={`${id}-hint`} {...select}>
        <option value="">{blank}</option>
        {shown.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
      <span id={`${id}-hint`} className="note">
        {hint}
      </span>
    </div>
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
