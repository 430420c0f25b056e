import { useId, useState } from "react";
import { Icon } from "../../components/Icon";
import type { Field, Path } from "../model";
import { removeValue, renameKey, setValue } from "../text/edits";
import { Call, callOf, FunctionName } from "./Call";
import { Control } from "./Control";
import { useAttempt, useForm } from "./context";
import { Parts } from "./Parts";
import { dotted, problemsAt } from "./problems";
import { About, Faults, Marks } from "./Remarks";
import { Source } from "./Source";
import { Tool } from "./Tool";
import { Typed } from "./Typed";
import { shapeOf, takesOnlyText } from "./values";

interface RowProps {
  path: Path;
  field: Field;
  label: string;
  /** The key of an entry is the user's to choose. Only a property goes when it is emptied. */
  sort: "property" | "entry" | "item" | "argument";
  filter?: string;
}

/** One value, with rows for its parts. */
export function Row({ path, field, label, sort, filter = "" }: RowProps) {
  const { outline, problems, edit } = useForm();
  const [id, value] = [useId(), outline.at(path)];
  const [refusal, attempt] = useAttempt();
  const [chosen, setOpen] = useState<boolean>();

  const shape = shapeOf(value, field, outline.syntax);
  const call = shape === "function" ? callOf(value) : undefined;
  const hasParts = call ? !call.isBrief : shape !== "scalar";
  const isOpen = hasParts && (chosen ?? (value !== undefined || !!field.required || !!filter));
  const partsPath = call ? [...path, call.name] : path;
  const parts = isOpen ? Object.keys(outline.at(partsPath) ?? {}) : [];
  const required = Object.entries(field.fields ?? {}).flatMap(([key, one]) =>
    isOpen && one.required ? key : [],
  );
  const own = problemsAt(problems, isOpen ? partsPath : path, [...parts, ...required]);

  const goesWhenEmpty = sort === "property" && !field.required;
  function save(typed: unknown) {
    const wanted = typed === "" && goesWhenEmpty ? undefined : typed;
    // A map or a list takes the place of the box that has the focus.
    const focus = typed && typeof typed === "object" ? path : undefined;
    return attempt(() => edit(setValue(outline, path, wanted), focus));
  }
  const control = {
    id,
    "aria-label": label,
    "aria-describedby": `${id}-about`,
    "aria-required": field.required,
    "aria-invalid": own.some((one) => one.severity === "error") || !!refusal,
  };
  return (
    <div className="form-row" data-path={dotted(path)}>
      <div className="form-head">
        {hasParts && (
          <button
            type="button"
            className="fold"
            aria-label={label}
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            <Icon name="right" />
            {sort !== "entry" && label}
          </button>
        )}
        {sort === "entry" ? (
          <Typed
            className="key"
            isName
            aria-label={`Key ${label}`}
            value={label}
            onSave={(name) => attempt(() => edit(renameKey(outline, path, name)))}
          />
        ) : (
          !hasParts && <label htmlFor={id}>{label}</label>
        )}
        {call && hasParts && <FunctionName name={call.name} />}
        <Marks field={field} />
        <span className="tools">
          <Source {...{ path, field, label, attempt }} />
          {value !== undefined && sort !== "argument" && (
            <Tool
              icon="close"
              label={`Remove ${label}`}
              onClick={() => attempt(() => edit(removeValue(outline, path), path))}
            />
          )}
        </span>
      </div>
      {call?.isBrief && <Call {...control} path={path} attempt={attempt} />}
      {shape === "scalar" && (
        <Control
          {...control}
          field={takesOnlyText(path) ? { ...field, kind: "text" } : field}
          value={value}
          onSave={save}
        />
      )}
      <div id={`${id}-about`} className="remarks">
        <Faults problems={own} refusal={refusal} />
        <About field={field} />
      </div>
      {isOpen && (
        <fieldset className="form-parts" aria-label={label}>
          <Parts
            path={partsPath}
            field={call ? {} : field}
            label={label}
            filter={label.toLowerCase().includes(filter) ? "" : filter}
          />
        </fieldset>
      )}
    </div>
  );
}
