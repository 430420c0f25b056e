import type { Outline } from "../model";
import { columnAt, indentAt } from "./layout";
import { isCollection, nodesIn } from "./tree";

/** The habits of a file, for new text to follow. */
export interface Style {
  isJson: boolean;
  /** One level of indentation. */
  step: string;
  /** From a key to the dashes of its list. */
  listStep: string;
  /** Between a key and its value in JSON. */
  colon: string;
  quote: "'" | '"';
  shortTags: boolean;
  /** `[a: b]` for `[{a: b}]`, as TOSCA is written. */
  pairs: boolean;
  /** Whether a text of several lines may be written after `|`. */
  blockTexts: boolean;
}

export function styleOf({ text, tree, format, syntax }: Outline): Style {
  const isJson = format === "json";
  const steps: { map?: string; list?: string } = {};
  let [short, single] = [0, 0];
  for (const node of nodesIn(tree)) {
    if (node.kind === "call" && /^(Ref|Fn::GetAtt|Fn::Sub)$/.test(node.name)) short += 1;
    if (node.kind === "scalar") single += Number(node.style === "'") - Number(node.style === '"');
    if (node.kind !== "map") continue;
    for (const { from, key, value } of node.entries) {
      if (/^(Ref|Fn::GetAtt|Fn::Sub)$/.test(key?.text ?? "")) short -= 1;
      const first = isCollection(value) && value.style === "block" && value.entries[0];
      if (first && isCollection(value))
        steps[value.kind] ??= " ".repeat(columnAt(text, first.from) - columnAt(text, from));
    }
  }
  const [first] = tree.kind === "map" ? tree.entries : [];
  const step = steps.map || (first && indentAt(text, first.from)) || "  ";
  const colon = first?.key ? text.slice(first.key.to, first.value.from) : "";
  return {
    isJson,
    step,
    listStep: steps.list ?? step,
    colon: isJson && /^ ?: ?$/.test(colon) ? colon : ": ",
    quote: single > 0 && !isJson ? "'" : '"',
    shortTags: !isJson && syntax === "cloudformation" && short >= 0,
    pairs: !isJson && syntax === "tosca",
    blockTexts: true,
  };
}
