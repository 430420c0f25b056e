import assert from "node:assert/strict";
import type { Edit, Outline } from "../src/designer/model";
import { applied } from "../src/designer/text/layout";
import { outlineOf } from "../src/designer/text/outline";

export function opened(text: string, fileName = "main.yaml") {
  const outline = outlineOf(text, fileName);
  assert(outline, `It does not parse:\n${text}`);
  return outline;
}

export const edited = (text: string, edit: (outline: Outline) => Edit[]) =>
  applied(text, edit(opened(text)));
