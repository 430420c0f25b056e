import { useState } from "react";
import { Picker } from "../../components/Picker";
import type { Field, Path, Resource } from "../model";
import { functionOf } from "../text/data";
import { setValue } from "../text/edits";
import { checkNeed } from "../text/needs";
import { type Attempt, useForm } from "./context";
import { type Option, partsOf, sourcesOf } from "./sources";
import { useType } from "./type";

interface SourceProps {
  path: Path;
  field: Field;
  label: string;
  attempt: Attempt;
  onClose: () => void;
}

/** Asks where a value is to come from, and of a resource, from which part of it. */
export function Source({ path, field, label, attempt, onClose }: SourceProps) {
  const { outline, resource, types, edit } = useForm();
  const [target, setTarget] = useState<Resource>();
  const { type, isLoading } = useType(types, target?.type ?? "");
  if (target && isLoading) return null;

  function onPick(option: Option) {
    if (option.resource) return setTarget(option.resource);
    onClose();
    attempt(() => {
      const value = option.value?.();
      if (target && functionOf(value) !== "get_property") checkNeed(outline, resource.name, target.name);
      edit(setValue(outline, path, value), path);
    });
  }
  const options = target ? partsOf(outline, target, type) : sourcesOf(outline, resource, field, outline.at(path));
  const question = target ? `Which part of ${target.name}?` : `What gives ${label}?`;
  return <Picker key={question} label={question} {...{ options, onPick, onClose }} />;
}
