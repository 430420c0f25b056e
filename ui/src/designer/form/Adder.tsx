import { type SubmitEvent, useState } from "react";
import { Icon } from "../../components/Icon";
import type { Field, Path } from "../model";
import { placeholderOf } from "../text/adding";
import { itemsOf } from "../text/data";
import { setValue } from "../text/edits";
import { useAttempt, useForm } from "./context";
import { Faults } from "./Remarks";

const SHAPES = { any: "Value", map: "Map", list: "List" } as const;

interface AdderProps {
  path: Path;
  label: string;
  item: Field;
  isList?: boolean;
}

/** Adds an item to a list, or a key to a map. */
export function Adder({ path, label, item, isList }: AdderProps) {
  const { outline, edit } = useForm();
  const [refusal, attempt] = useAttempt();
  const [key, setKey] = useState("");
  const [kind, setKind] = useState<keyof typeof SHAPES>("any");
  const isUntyped = (item.kind ?? "any") === "any";

  function add() {
    const at = [...path, isList ? itemsOf(outline.at(path)).length : key.trim()];
    if (at.at(-1) === "") throw new Error("Type the new key first.");
    if (outline.at(at) !== undefined) throw new Error(`There is already a ${key}.`);
    edit(setValue(outline, at, placeholderOf(isUntyped ? { kind } : item)), at);
    setKey("");
  }
  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    attempt(add);
  }
  return (
    <form className="adder" onSubmit={onSubmit}>
      {!isList && (
        <input
          className="control"
          aria-label={`New key in ${label}`}
          placeholder="New key"
          autoComplete="off"
          spellCheck={false}
          value={key}
          onChange={(event) => setKey(event.target.value)}
        />
      )}
      {isUntyped && (
        <select
          className="control"
          aria-label={`What to add to ${label}`}
          value={kind}
          onChange={(event) => setKind(event.target.value as typeof kind)}
        >
          {Object.entries(SHAPES).map(([one, name]) => (
            <option key={one} value={one}>
              {name}
            </option>
          ))}
        </select>
      )}
      <button type="submit" className="button small" aria-label={`Add to ${label}`}>
        <Icon name="plus" /> Add
      </button>
      <Faults problems={[]} refusal={refusal} />
    </form>
  );
}
