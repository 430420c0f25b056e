import { download } from "../../lib/download";
import { textOf } from "./opening";
import type { Project } from "./Project";
import { baseName } from "./paths";
import type { Sheet } from "./Sheet";

export function downloadSheet(sheet: Sheet) {
  // With a type, some browsers add its usual ending to the name.
  download(baseName(sheet.name), new Blob([sheet.kept.text], { type: "application/octet-stream" }));
}

async function write(project: Project, sheet: Sheet) {
  sheet.read();
  const { name, text } = sheet.kept;
  const opened = project.handles.get(name);
  if (opened && (await opened.getFile().then(textOf, () => undefined)) !== sheet.saved) {
    project.handles.delete(name);
    throw new Error(`${name} has changed on disk since. Save again to choose where it goes.`);
  }
  const handle = opened ?? (await window.showSaveFilePicker?.({ suggestedName: baseName(name) }));
  if (handle) {
    const stream = await handle.createWritable();
    await stream.write(text);
    await stream.close();
    project.handles.set(name, handle);
  } else {
    downloadSheet(sheet);
  }
  sheet.saved = text;
  project.changed();
}

/** The file that is shown, and the changed ones that need no question. */
export async function save(project: Project, shown: Sheet) {
  const isDue = ({ name, kept }: Sheet) =>
    !kept.isSaved && (project.handles.has(name) || !window.showSaveFilePicker);
  const due = new Set([shown, ...[...project.sheets.values()].filter(isDue)]);
  for (const sheet of due) await write(project, sheet);
}
