import { memo } from "react";
import { Empty } from "../../components/Notices";
import { ResourceForm } from "../form/ResourceForm";
import type { Outline, Types } from "../model";
import type { Actions } from "./actions";
import type { Problem } from "./picture";

interface InspectorProps {
  outline: Outline | undefined;
  isBroken: boolean;
  selected: string | undefined;
  types: Types;
  problems: Problem[];
  actions: Actions;
}

export const Inspector = memo(function Inspector(props: InspectorProps) {
  const { outline, isBroken, selected, types, problems, actions } = props;
  const resource = outline?.resources.find(({ name }) => name === selected);
  return (
    <section className="inspector" aria-label="Resource" inert={isBroken}>
      {outline && resource ? (
        <ResourceForm
          {...{ outline, resource, types, problems }}
          onEdit={(edits, renamedTo) => actions.change(outline, resource.name, edits, renamedTo)}
        />
      ) : selected ? (
        <Empty icon="info" title={`${selected} is not written out in this file`}>
          It comes from an include, or the stack is about to lose it.
        </Empty>
      ) : (
        <p className="note">Select a resource on the canvas or in the text to see its form.</p>
      )}
    </section>
  );
});
