import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { Schema } from "../../api/types";
import type { Span } from "../model";

const LINES_ABOVE = 2;
const setHighlight = StateEffect.define<DecorationSet>();
const highlightedLine = Decoration.line({ class: "highlighted" });

export const highlighting = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, { effects, changes }) =>
    effects.find((one) => one.is(setHighlight))?.value ?? marks.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

export function highlight(view: EditorView, span: Span | undefined) {
  const { doc } = view.state;
  const marks = [];
  for (let at = span?.from ?? 0; at < Math.min(span?.to ?? 0, doc.length);) {
    const line = doc.lineAt(at);
    marks.push(highlightedLine.range(line.from));
    at = line.to + 1;
  }
  view.dispatch({ effects: setHighlight.of(Decoration.set(marks)) });
}

/** CodeMirror's own way would scroll the page too. */
export function reveal(view: EditorView, span: Span) {
  const blockAt = (at: number) => view.lineBlockAt(Math.min(at, view.state.doc.length));
  view.requestMeasure({
    read: ({ scrollDOM: { scrollTop, clientHeight } }) =>
      blockAt(span.from).top >= scrollTop && blockAt(span.to).bottom <= scrollTop + clientHeight,
    write(isInSight) {
      const top = blockAt(span.from).top - LINES_ABOVE * view.defaultLineHeight;
      if (!isInSight) view.scrollDOM.scrollTop = top;
    },
  });
}

export function showProblems(view: EditorView, problems: Schema<"TemplateProblem">[]) {
  const diagnostics = problems.map((one) => diagnosticOf(one, view.state.doc));
  view.dispatch(setDiagnostics(view.state, diagnostics));
}

function diagnosticOf(problem: Schema<"TemplateProblem">, doc: Text): Diagnostic {
  const { from, text } = doc.line(Math.max(1, Math.min(problem.line, doc.lines)));
  return {
    from: from + Math.max(0, text.search(/\S/)),
    to: from + text.trimEnd().length,
    severity: problem.severity,
    message: problem.message,
  };
}
