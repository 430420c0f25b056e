import { useEffect, useId, useMemo, useRef, useState } from "react";
import type { Schema } from "../../api/types";
import { Banner } from "../../components/Notices";
import "../../styles/form.css";
import type { Edit, Outline, Path, Resource, Types } from "../model";
import { renameResource } from "../text/edits";
import { WORDS } from "../text/resources";
import { type Form, FormContext, useAttempt } from "./context";
import { Needs } from "./Needs";
import { dotted, problemsAt, problemsOf } from "./problems";
import { About, Faults } from "./Remarks";
import { Attributes, attributesOf, Properties } from "./Sections";
import { Typed } from "./Typed";
import { useType } from "./type";

export interface ResourceFormProps {
  outline: Outline;
  resource: Resource;
  types: Types;
  /** Those of this file. */
  problems: Schema<"TemplateProblem">[];
  onEdit: (edits: Edit[], renamedTo?: string) => void;
}

/** Each resource gets a fresh form, and keeps it when it is renamed there. */
export function ResourceForm({ onEdit, ...props }: ResourceFormProps) {
  const [firstNames, setFirstNames] = useState(new Map<string, string>());
  const key = firstNames.get(props.resource.name) ?? props.resource.name;
  function follow(edits: Edit[], renamedTo?: string) {
    if (!edits.length) return;
    if (renamedTo) setFirstNames(new Map([...firstNames, [renamedTo, key]]));
    onEdit(edits, renamedTo);
  }
  return <OneForm key={key} {...props} onEdit={follow} />;
}

function OneForm({ outline, resource, types, problems: all, onEdit }: ResourceFormProps) {
  const { type, isLoading } = useType(types, resource.type);
  const problems = useMemo(() => problemsOf(outline, resource, all), [outline, resource, all]);
  const [refusal, attempt] = useAttempt();
  const [id, root] = [useId(), useRef<HTMLDivElement>(null)];
  const [focus, setFocus] = useState<Path>();
  useEffect(() => {
    if (focus && root.current) focusRow(root.current, focus);
  }, [focus, root]);

  const edit: Form["edit"] = (edits, path) => {
    onEdit(edits);
    if (path) setFocus([...path]);
  };
  const rename = (name: string) =>
    attempt(() => onEdit(renameResource(outline, resource.name, name), name));
  const { properties, needs } = WORDS[outline.syntax];
  const parts = [properties, needs, ...Object.keys(attributesOf(outline))];
  const own = [
    ...problems.filter((one) => !one.where),
    ...problemsAt(problems, resource.path, parts),
  ];
  return (
    <FormContext value={{ outline, resource, types, problems, edit, showsAll: false }}>
      <div className="resource-form" ref={root}>
        <section>
          <div className="form-row">
            <label htmlFor={id}>Name</label>
            <Typed
              id={id}
              className="control title"
              isName
              aria-invalid={!!refusal}
              value={resource.name}
              onSave={(name) => rename(name.trim())}
            />
            <Faults problems={own} refusal={refusal} />
          </div>
          <div className="form-row">
            <code>{resource.type}</code>
            <About field={{ description: type?.description }} />
          </div>
          {!isLoading && (!type || type.objection) && (
            <Banner tone="quiet" icon="info">
              {type
                ? `Note: ${type.objection}.`
                : "There is no description of this type, so only what is written is shown."}
            </Banner>
          )}
        </section>
        {isLoading ? <div className="skeleton" /> : <Properties type={type} />}
        <Needs type={type} />
        <Attributes />
      </div>
    </FormContext>
  );
}

function focusRow(form: HTMLElement, path: Path) {
  const row = form.querySelector(`[data-path="${CSS.escape(dotted(path))}"]`);
  const target = row?.querySelector<HTMLElement>(".control") ?? row?.querySelector("button");
  if (target) target.focus();
  else if (path.length) focusRow(form, path.slice(0, -1));
}
