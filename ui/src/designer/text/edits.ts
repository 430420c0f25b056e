// Each gives the least edits that do it, or throws an error that tells the user why not.
import type { Outline, Path } from "../model";
import { changeTo } from "./changing";
import { withValue } from "./data";
import { entryAt } from "./meaning";

export { addResource } from "./adding";
export { disconnect } from "./disconnecting";
export { joints } from "./joints";
export { removeResource } from "./removing";
export { renameKey, renameResource } from "./renaming";

/** Maps and lists on the way to it are made as needed. */
export const setValue = (outline: Outline, path: Path, value: unknown) =>
  changeTo(outline, withValue(outline.at([]), path, value));

export const removeValue = (outline: Outline, path: Path) =>
  changeTo(outline, withValue(outline.at([]), path, undefined), entryAt(outline.tree, path));
