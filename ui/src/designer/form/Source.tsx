import { useState } from "react";
import { Picker } from "../../components/Picker";
import type { Field, Path, Resource } from "../model";
import { functionOf } from "../text/data";
import { setValue } from "../text/edits";
import { checkNeed } from "../text/needs";
import { type Attempt, useForm } from "./context";
import { type Option, partsOf, sourcesOf } from "./sources";
import { Tool } from "./Tool";
import { useType } from "./type";

interface SourceProps {
  path: Path;
  field: Field;
  label: string;
  attempt: Attempt;
}

/** A button that asks where a value is to come from, and of a resource, from which part. */
export function Source({ path, field, label, attempt }: SourceProps) {
  const { outline, resource, edit } = useForm();
  const [asked, ask] = useState<{ target?: Resource }>();
  const [target, onClose] = [asked?.target, () => ask(undefined)];

  function onPick(option: Option) {
    if (option.resource) return ask({ target: option.resource });
    attempt(() => {
      const value = option.value?.();
      if (target && functionOf(value, outline.syntax) !== "get_property")
        checkNeed(outline, resource.name, target.name);
      edit(setValue(outline, path, value), path);
    });
  }
  const question = `Choose a source for ${label}`;
  return (
    <>
      <Tool icon="link" label={question} onClick={() => ask({})} />
      {target && <PartPicker {...{ target, onPick, onClose }} />}
      {asked && !target && (
        <Picker
          label={question}
          options={sourcesOf(outline, resource, field, outline.at(path))}
          {...{ onPick, onClose }}
        />
      )}
    </>
  );
}

interface PartPickerProps {
  target: Resource;
  onPick: (option: Option) => void;
  onClose: () => void;
}

function PartPicker({ target, ...rest }: PartPickerProps) {
  const { outline, types } = useForm();
  const { type, isLoading } = useType(types, target.type);
  // It opens at once, so that it gets what is typed meanwhile.
  const options = isLoading ? [] : partsOf(outline, target, type);
  return <Picker label={`Choose a part of ${target.name}`} options={options} {...rest} />;
}
