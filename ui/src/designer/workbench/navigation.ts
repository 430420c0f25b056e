import { useCallback, useState } from "react";
import type { Project } from "../project/Project";
import type { Sheet } from "../project/Sheet";
import { offsetOf, resourceAt } from "./picture";

/** A nested stack that has been opened, and the file that has it. */
export interface Crumb {
  file: string;
  resource: string;
}

interface Position {
  file: string;
  trail: Crumb[];
  selected?: string | undefined;
}

export type Navigation = ReturnType<typeof useNavigation>;

/** Which file is shown, how the user came to it, and what is selected in it. */
export function useNavigation(project: Project) {
  const [position, go] = useState<Position>({ file: project.main, trail: [] });
  const select = useCallback(
    (selected: string | undefined) =>
      go((now) => (now.selected === selected ? now : { ...now, selected })),
    [],
  );
  const jump = (file: string, line: number) => {
    const sheet = project.sheets.get(file);
    if (!sheet) return;
    sheet.read();
    const anchor = offsetOf(sheet.state.doc, line);
    sheet.take([sheet.state.update({ selection: { anchor }, scrollIntoView: true })]);
    const trail = file === position.file ? position.trail : [];
    go({ file, trail, selected: resourceAt(sheet.reading.outline, anchor)?.name });
  };
  // The file may just have been removed.
  const sheet = (project.sheets.get(position.file) ?? project.sheets.get(project.main)) as Sheet;
  return { ...position, sheet, go, select, jump };
}
