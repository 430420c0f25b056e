// What is written, as the server reads it: see its `documents/scalars.py`.
import type { Path } from "../model";
import { isMapping } from "./data";
import { Unreadable } from "./scalars";
import { type Entry, isMerge, mergedBy, type Node, resolved, type Scalar } from "./tree";

const NULL = /^(|~|null|Null|NULL)$/;
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NUMBER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?)$/i;

/** What an unquoted scalar is to kubectl. */
export function toKubectl(text: string) {
  if (NULL.test(text)) return null;
  if (TRUE.test(text) || FALSE.test(text)) return TRUE.test(text);
  const [, sign, digits] = (/^[-+.\d]/.test(text) && NUMBER.exec(text.replaceAll("_", ""))) || [];
  const size = Number(digits?.replace(/^0([0-7]+)$/, "0o$1"));
  return Number.isFinite(size) ? (sign === "-" ? 0 - size : size) : text;
}

function scalarOf({ text, style, tag }: Scalar, inManifest: boolean) {
  if (tag ? tag === "!" || tag === "!!str" : style) return text;
  const value = toKubectl(text);
  return value === null || inManifest || String(value) === text.toLowerCase() ? value : text;
}

export const isInManifest = (path: Path) => path.includes("Manifest");

export const keyOf = ({ key }: Entry, inManifest: boolean) =>
  String(key && scalarOf(key, inManifest));

export function dataOf(node: Node, inManifest = false): unknown {
  if (node.kind === "scalar") return scalarOf(node, inManifest);
  if (node.kind === "alias") return dataOf(node.target, inManifest);
  if (node.kind === "call") return { [node.name]: dataOf(node.argument, inManifest) };
  if (node.kind === "list") return node.entries.map((one) => dataOf(one.value, inManifest));
  const own = new Map<string, unknown>();
  let merged = {};
  for (const entry of node.entries) {
    if (isMerge(entry)) {
      for (const source of mergedBy(entry).map((one) => dataOf(one, inManifest))) {
        if (!isMapping(source)) throw new Unreadable();
        merged = { ...source, ...merged };
      }
      continue;
    }
    const key = keyOf(entry, inManifest);
    if (own.has(key)) throw new Unreadable();
    own.set(key, dataOf(entry.value, inManifest || key === "Manifest"));
  }
  return { ...merged, ...Object.fromEntries(own) };
}

/** The entries of a map by their keys, with those that it takes in by `<<`. */
export function entriesOf(written: Node, inManifest = false): Map<string, Entry> {
  const node = resolved(written);
  const entries = node.kind === "map" ? node.entries : [];
  const merged = entries.filter(isMerge).flatMap(mergedBy).reverse();
  return new Map([
    ...merged.flatMap((one) => [...entriesOf(one, inManifest)]),
    ...entries.filter((one) => !isMerge(one)).map((one) => [keyOf(one, inManifest), one] as const),
  ]);
}

/** Where a value is written, which may be at an anchor elsewhere. */
export function entryAt(root: Node, path: Path) {
  let entry: Entry | undefined = { from: root.from, mark: root.from, value: root };
  for (const [depth, step] of path.entries()) {
    const node: Node = resolved(entry.value);
    if (node.kind === "call")
      entry = step === node.name ? { ...entry, value: node.argument } : undefined;
    else if (node.kind === "list") entry = node.entries[Number(step)];
    else entry = entriesOf(node, isInManifest(path.slice(0, depth))).get(String(step));
    if (!entry) break;
  }
  return entry;
}
