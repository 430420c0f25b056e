// YAML, and so JSON, with the place of each key, dash and value. The outline is read again at
// each key that is typed, for which the libraries are several times too slow.
import { blockAt, plainAt, quotedAt, Unreadable } from "./scalars";
import { type Properties, Scanner } from "./scanner";
import { type Collection, type Entry, emptyAt, type Node, resolved, type Scalar } from "./tree";

const DASH = /-(?=[ \t\r\n]|$)/y;
const COLON = /[ \t]*:(?=[ \t\r\n]|$)/y;
const QUESTION = /\?(?=[ \t\r\n])/y;
const MARKER = /(?:---|\.\.\.)(?=[ \t\r\n]|$)/y;
const LINE_END = /[#\r\n]|$/y;
const KEY =
  /\?[ \r\n]|(?:[&!][^\s]* +)*(?:"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\r\n]|'')*'|[^\s"'[{&!|>#](?:[^\r\n#]|(?<![ \t])#)*?)[ \t]*:(?:[ \t\r\n]|$)/y;

/** Throws `Unreadable`. */
export function parse(text: string): Node {
  const scanner = new Scanner(text);
  const passMarkers = () => {
    do scanner.skip();
    while (scanner.column === 0 && (scanner.take(MARKER) || scanner.take(/%[^\r\n]*/y)));
  };
  passMarkers();
  const root = blockNode(scanner, -1, "root");
  passMarkers();
  if (scanner.next) throw new Unreadable();
  return root;
}

const isOver = (scanner: Scanner) =>
  !scanner.next || (scanner.column === 0 && scanner.sees(MARKER));

/** `parent` is the column of the key or the dash that it follows. */
function blockNode(scanner: Scanner, parent: number, after: "key" | "dash" | "root"): Node {
  const mark = scanner.at;
  let properties: Properties | undefined;
  while (true) {
    const isFirst = scanner.skip();
    const isList = scanner.sees(DASH);
    const needsNoIndent = (isList && after === "key") || scanner.sees(/[|>]/y);
    const least = parent + (needsNoIndent ? 0 : 1);
    if (isOver(scanner) || (isFirst && scanner.column < least))
      return scanner.node(properties, () => emptyAt(properties?.to ?? mark));
    if ((isFirst || after === "dash") && (isList || scanner.sees(KEY)))
      return scanner.node(properties, () => blockCollection(scanner, isList ? "list" : "map"));
    properties = scanner.properties(properties);
    if (!scanner.sees(LINE_END))
      return scanner.node(properties, () => inline(scanner, parent, false));
  }
}

function blockCollection(scanner: Scanner, kind: Collection["kind"]): Collection {
  const [from, column] = [scanner.at, scanner.column];
  const entries: Entry[] = [];
  while (true) {
    const start = scanner.at;
    const key = kind === "map" ? blockKey(scanner, column) : undefined;
    if (!scanner.take(key ? COLON : DASH)) throw new Unreadable();
    const mark = scanner.at;
    const value = blockNode(scanner, column, key && key.from === start ? "key" : "dash");
    entries.push({ from: start, key, mark, value });
    const isFirst = scanner.skip();
    if (!isOver(scanner) && (!isFirst || scanner.column > column)) throw new Unreadable();
    if (isOver(scanner) || scanner.column < column || (!key && !scanner.sees(DASH)))
      return { kind, style: "block", from, to: value.to, entries };
  }
}

function blockKey(scanner: Scanner, column: number) {
  if (!scanner.take(QUESTION))
    return asKey(scanner.node(scanner.properties(), () => inline(scanner, Infinity, false)));
  const key = asKey(blockNode(scanner, column, "key"));
  scanner.skip();
  return key;
}

function asKey(node: Node): Scalar {
  const key = resolved(node);
  if (key.kind !== "scalar") throw new Unreadable();
  return key === node ? key : { ...key, from: node.from, start: node.from, to: node.to };
}

function inline(scanner: Scanner, parent: number, inFlow: boolean): Node {
  const { text, at, next } = scanner;
  if (next === "*") return scanner.alias();
  if (next === "[" || next === "{") return flowCollection(scanner, next === "[" ? "list" : "map");
  const node =
    next === '"' || next === "'"
      ? quotedAt(text, at, next)
      : (next === "|" || next === ">") && !inFlow
        ? blockAt(text, at, parent)
        : plainAt(text, at, parent, inFlow);
  scanner.at = node.to;
  return node;
}

function flowNode(scanner: Scanner) {
  const mark = scanner.at;
  scanner.skip();
  const properties = scanner.properties();
  if (properties) scanner.skip();
  const isEmpty = ",]}".includes(scanner.next ?? "");
  return scanner.node(properties, () =>
    isEmpty ? emptyAt(properties?.to ?? mark) : inline(scanner, -1, true),
  );
}

function flowCollection(scanner: Scanner, kind: Collection["kind"]): Collection {
  const [from, end] = [scanner.at++, kind === "map" ? "}" : "]"];
  const entries: Entry[] = [];
  for (scanner.skip(); scanner.next !== end; scanner.skip()) {
    entries.push(flowEntry(scanner, kind));
    scanner.skip();
    if (scanner.next !== end && !scanner.take(/,/y)) throw new Unreadable();
  }
  return { kind, style: "flow", from, to: ++scanner.at, entries };
}

function flowEntry(scanner: Scanner, kind: Collection["kind"]): Entry {
  const [from, first] = [scanner.at, flowNode(scanner)];
  if (first.to === from) throw new Unreadable();
  scanner.skip();
  const hasValue = scanner.take(/:/y);
  if (kind === "list" && !hasValue) return { from, mark: from, value: first };
  const mark = hasValue ? scanner.at : first.to;
  const value = hasValue ? flowNode(scanner) : emptyAt(mark);
  const entry = { from, key: asKey(first), mark, value };
  if (kind === "map") return entry;
  const pair: Node = { kind: "map", style: "pair", from, to: value.to, entries: [entry] };
  return { from, mark: from, value: pair };
}
