import type { Field, Outline, Path } from "../model";
import { functionOf, itemsOf, keysOf } from "./data";

/** A place for a text. In a list, the path is that of a new item. */
export interface Slot {
  path: Path;
  words: string[];
  field: Field;
}

const MAX_DEPTH = 12;

/** In the singular: `SubnetIds` and `subnet_ids` are both `subnet id`. */
export const wordsOf = (name: string) =>
  (name.replace(/(ID|ARN)s/, "$1").match(/[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*/g) ?? []).map((word) =>
    word
      .toLowerCase()
      .replace(/ies$/, "y")
      .replace(/(?<!s)s$/, ""),
  );

/** Those that it has, and those that it could have without a new item in a list of maps. */
export function* slotsOf(outline: Outline, field: Field, path: Path, depth = 0): Generator<Slot> {
  const value = outline.at(path);
  if (depth > MAX_DEPTH || functionOf(value, outline.syntax)) return;
  if (Array.isArray(value) || field.kind === "list") {
    // Terraform takes a single block without its list.
    const places = Array.isArray(value) ? value.map((_, at) => [...path, at]) : value ? [path] : [];
    for (const place of places) yield* slotsOf(outline, field.item ?? {}, place, depth + 1);
    return;
  }
  for (const key of new Set([...Object.keys(field.fields ?? {}), ...keysOf(value)])) {
    const [at, inner] = [[...path, key], field.fields?.[key] ?? {}];
    const held = outline.at(at);
    // As in Kubernetes's `secretRef: {name: x}`.
    const words = wordsOf(key === "name" ? `${path.at(-1)}`.replace(/(Key)?(Ref)?$/, "Name") : key);
    if (inner.kind === "text" || (!inner.kind && typeof held === "string"))
      yield { path: at, words, field: inner };
    else if (inner.kind === "list" && inner.item?.kind === "text") {
      const item = { ...inner, ...inner.item, format: inner.item.format || inner.format };
      if (held == null || Array.isArray(held))
        yield { path: [...at, itemsOf(held).length], words, field: item };
    } else yield* slotsOf(outline, inner, at, depth + 1);
  }
}
