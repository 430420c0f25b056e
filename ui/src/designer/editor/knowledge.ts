import type { EditorView } from "@codemirror/view";
import type { Outline, Types } from "../model";

export interface Knowledge {
  /** Of the last text that parsed, so its offsets may be out of date. */
  outline: Outline | undefined;
  types: Types;
}

/** It is kept out of the state, so that news of it causes no transaction. */
export const knowledge = new WeakMap<EditorView, Knowledge>();
