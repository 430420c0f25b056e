import { memo, useCallback, useLayoutEffect, useMemo, useState } from "react";
import { Canvas as UnsparingCanvas } from "../../canvas/Canvas";
import type { Editing } from "../../canvas/picture";
import type { States } from "../../pages/stacks/Launch";
import type { Check } from "../project/checking";
import type { Project } from "../project/Project";
import { baseName, beside } from "../project/paths";
import { blankFor } from "../start/blanks";
import type { Actions } from "./actions";
import { useGraph } from "./graph";
import { MissingFile } from "./Nesting";
import type { Crumb, Navigation } from "./navigation";

const Canvas = memo(UnsparingCanvas);

interface DrawingProps {
  project: Project;
  navigation: Navigation;
  check: Check;
  states: States;
  actions: Actions;
}

export function Drawing({ project, navigation, check, states, actions }: DrawingProps) {
  const { sheet, trail, selected, select, go } = navigation;
  const { boxes, lines, checked } = useGraph(project, sheet, check, states);
  const [missing, setMissing] = useState<{ file: string; trail: Crumb[] }>();
  const { places, reading } = sheet;
  const isGone = selected !== undefined && !boxes.some(({ name }) => name === selected);
  useLayoutEffect(() => {
    if (isGone) select(undefined);
  }, [isGone, select]);
  const editing = useMemo(
    (): Editing => ({
      places,
      onPlace: actions.place,
      onDrop: actions.add,
      onConnect: actions.connect,
      onDisconnect: actions.disconnect,
      onRemove: actions.remove,
    }),
    [places, actions],
  );
  const onOpen = useCallback(
    (resource: string) => {
      const isIt = ({ name }: { name: string }) => name === resource;
      const written = sheet.reading.outline?.resources.find(isIt)?.nested;
      const file = written ? beside(sheet.name, written) : checked?.find(isIt)?.nested;
      if (!file) return;
      const open = project.sheets.has(file) ? go : setMissing;
      open({ file, trail: [...trail, { file: sheet.name, resource }] });
    },
    [project, sheet, trail, checked, go],
  );
  return (
    <div className={`drawing ${reading.isBroken ? "frozen" : ""}`}>
      <Canvas
        title={baseName(sheet.name).replace(/\.\w+$/, "")}
        {...{ boxes, lines, selected, onOpen, editing }}
        isUnread={!reading.outline}
        onSelect={select}
      />
      {missing && (
        <MissingFile
          file={missing.file}
          onClose={() => setMissing(undefined)}
          onCreate={() => {
            project.add({ name: missing.file, text: blankFor(missing.file), isSaved: false });
            go(missing);
          }}
        />
      )}
    </div>
  );
}
