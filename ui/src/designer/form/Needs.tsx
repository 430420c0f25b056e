import { useState } from "react";
import { Icon } from "../../components/Icon";
import { Picker } from "../../components/Picker";
import { REQUIREMENT } from "../editor/sections";
import type { Path, ResourceType } from "../model";
import { changeTo } from "../text/changing";
import { isMapping, itemsOf, keysOf } from "../text/data";
import { removeValue, setValue } from "../text/edits";
import { checkNeed, needsOf } from "../text/needs";
import { isRepeated, WORDS } from "../text/resources";
import { useAttempt, useForm } from "./context";
import { Parts } from "./Parts";
import { dotted, problemsAt } from "./problems";
import { Faults } from "./Remarks";
import { Tool } from "./Tool";

/** What a resource waits for without referring to it: `DependsOn`, or TOSCA's requirements. */
export function Needs({ type }: { type?: ResourceType }) {
  const { outline, resource, problems, edit } = useForm();
  const [refusal, attempt] = useAttempt();
  const [isPicking, setPicking] = useState(false);
  const isTosca = outline.syntax === "tosca";
  const path = [...resource.path, WORDS[outline.syntax].needs];
  const value = outline.at(path);
  const places =
    Array.isArray(value) || value == null ? itemsOf(value).map((_, at) => [...path, at]) : [path];

  const options = () =>
    outline.resources
      .filter((one) => one !== resource && !isRepeated(one))
      .flatMap((target) =>
        needsOf(outline, resource, target, type).map(({ label, wanted }) => {
          const name = isTosca ? label : target.name;
          return { key: name, name, note: target.type, target, wanted };
        }),
      )
      .sort(
        (a, b) =>
          Number(a.name.startsWith("dependency:")) - Number(b.name.startsWith("dependency:")),
      );

  function onPick({ target, wanted }: ReturnType<typeof options>[number]) {
    attempt(() => {
      checkNeed(outline, resource.name, target.name);
      edit(changeTo(outline, wanted()));
    });
  }
  const remove = (place: Path) =>
    attempt(() => edit(removeValue(outline, places.length > 1 ? place : path), path));
  const adding = isTosca ? "Add a requirement" : "Add a dependency";
  return (
    <section data-path={dotted(path)}>
      <h3>{isTosca ? "Requirements" : "Depends on"}</h3>
      {places.map((place) => (
        <Need key={dotted(place)} path={place} onRemove={() => remove(place)} />
      ))}
      <Faults problems={places.length ? [] : problemsAt(problems, path)} refusal={refusal} />
      <button type="button" className="button small" onClick={() => setPicking(true)}>
        <Icon name="plus" /> {adding}
      </button>
      {isPicking && (
        <Picker
          label={adding}
          options={options()}
          onPick={onPick}
          onClose={() => setPicking(false)}
        />
      )}
    </section>
  );
}

function Need({ path, onRemove }: { path: Path; onRemove: () => void }) {
  const { outline, problems, edit } = useForm();
  const [refusal, attempt] = useAttempt();
  const [name] = keysOf(outline.at(path));
  const inner = name ? [...path, name] : path;
  const value = outline.at(inner);
  const label = [name, !isMapping(value) && String(value)].filter(Boolean).join(": ");
  const spellOut = () =>
    attempt(() => edit(setValue(outline, inner, { node: value }), [...inner, "node"]));
  return (
    <div className="form-row">
      <div className="form-head need">
        <span>{label}</span>
        <span className="tools">
          {name && !isMapping(value) && (
            <Tool icon="pencil" label={`Add details to ${label}`} onClick={spellOut} />
          )}
          <Tool icon="close" label={`Remove ${label}`} onClick={onRemove} />
        </span>
      </div>
      <Faults problems={problemsAt(problems, inner, keysOf(value))} refusal={refusal} />
      {isMapping(value) && (
        <fieldset className="form-parts" aria-label={label}>
          <Parts path={inner} field={REQUIREMENT} label={label} filter="" />
        </fieldset>
      )}
    </div>
  );
}
