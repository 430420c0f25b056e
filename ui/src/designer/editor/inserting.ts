// How a choice or a function is written into the text, in the form that its place needs.
import { type Completion, snippet, startCompletion } from "@codemirror/autocomplete";
import { jsonLanguage } from "@codemirror/lang-json";
import { indentUnit, language } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import type { Field, Span } from "../model";
import type { Choice } from "./choices";
import { type Form, snippetOf, type TemplateFunction } from "./functions";
import type { Place } from "./place";

export const isJson = (state: EditorState) => state.facet(language) === jsonLanguage;

const literal = (text: string) => text.replace(/[{}]/g, "\\$&");

function write(view: EditorView, template: string, { from, to }: Span, goesOn: boolean) {
  const completion: Completion = { label: template };
  snippet(template)(view, completion, from, to);
  if (goesOn) startCompletion(view);
}

export function insertChoice(view: EditorView, place: Place, { label, field, suffix }: Choice) {
  const { state } = view;
  if (field && !place.hasColon) {
    const template = pairOf(state, place, label, field) + commaAfter(state, place);
    return write(view, template, place.outer, opensList(label, field));
  }
  if (suffix) {
    const to = place.to + Number(state.sliceDoc(place.to, place.to + 1) === suffix);
    return write(view, `${literal(label + suffix)}#{}`, { ...place, to }, suffix === ".");
  }
  const isBare = isJson(state) ? /^(true|false)$/.test(label) : /^\w[^\s,#]*$/.test(label);
  const text = place.isQuoted || isBare ? label : JSON.stringify(label);
  write(view, `${literal(text)}#{}`, place, false);
}

const opensList = (label: string, { kind, allowed }: Field) =>
  kind === "object" || kind === "boolean" || !!allowed?.length || /^type$/i.test(label);

function pairOf(state: EditorState, place: Place, key: string, { kind = "any" }: Field) {
  const isMap = kind === "object" || kind === "map";
  const value = isMap ? "{#{}}" : kind === "list" ? "[#{}]" : "#{}";
  if (isJson(state)) return `"${literal(key)}": ${kind === "text" ? '"#{}"' : value}`;
  if (place.isInBrackets || value === "#{}") return `${literal(key)}: ${value}`;
  // A snippet's lines are indented like its first, whose key may stand behind a dash.
  const line = state.doc.lineAt(place.from);
  const behindDash = " ".repeat(state.sliceDoc(line.from, place.outer.from).trimStart().length);
  return `${literal(key)}:\n${behindDash}${state.facet(indentUnit)}${isMap ? "" : "- "}#{}`;
}

const commaAfter = (state: EditorState, { outer, isInBrackets }: Place) =>
  isInBrackets && /^\s*["\w]/.test(state.sliceDoc(outer.to, outer.to + 200)) ? "," : "";

export function formAt(state: EditorState, place: Place): Form {
  const isLong = place.syntax === "tosca" || isJson(state) || place.typed.startsWith("Fn:");
  if (place.role === "key" || (isLong && place.role === "either")) return "pair";
  // YAML allows a value only one tag.
  return isLong || place.within === "tag" ? "map" : "tag";
}

export function insertFunction(view: EditorView, place: Place, one: TemplateFunction) {
  const template = snippetOf(one, formAt(view.state, place), isJson(view.state));
  write(view, template, place.outer, template.includes("#{1:}"));
}
