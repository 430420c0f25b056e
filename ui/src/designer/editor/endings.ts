// CodeMirror would rewrite every line's ending. Here only LF ends a line, so a CR and a byte order
// mark stay in the document as characters, which are hidden and which the user cannot reach.
import { toggleComment } from "@codemirror/commands";
import {
  type ChangeSpec,
  EditorSelection,
  EditorState,
  type Extension,
  Prec,
  type Text,
  type Transaction,
  type TransactionSpec,
} from "@codemirror/state";
import { Decoration, EditorView, keymap, MatchDecorator, ViewPlugin } from "@codemirror/view";

const BOM = "\ufeff";

const startOf = (doc: Text) => (doc.sliceString(0, 1) === BOM ? 1 : 0);
const splitsEnding = (doc: Text, at: number) =>
  at > 0 && doc.sliceString(at - 1, at + 1) === "\r\n";
const reachable = (doc: Text, at: number) =>
  splitsEnding(doc, at) ? at - 1 : Math.max(at, startOf(doc));

export function keepingEndings(text: string): Extension {
  const usesReturns = text.split("\r\n").length > text.split(/(?<!\r)\n/).length;
  return [
    EditorState.lineSeparator.of("\n"),
    EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r\n?/g, "\n")),
    // Filters run from last to first.
    EditorState.transactionFilter.of(withReachableSelection),
    EditorState.transactionFilter.of((edit) => withWholeEndings(edit, usesReturns)),
    hiding,
    steppingOver,
    commenting,
  ];
}

function withWholeEndings(edit: Transaction, usesReturns: boolean): TransactionSpec[] {
  if (!["input", "delete", "move"].some((event) => edit.isUserEvent(event))) return [edit];
  const [before, after] = [edit.startState.doc, edit.newDoc];
  const changes: ChangeSpec[] = [];
  if (startOf(before) > startOf(after)) changes.push({ from: 0, insert: BOM });
  edit.changes.iterChanges((oldFrom, oldTo, from, to, inserted) => {
    const lacksReturn = (at: number) => !splitsEnding(after, at);
    const drop = (at: number) => changes.push({ from: at, to: at + 1 });
    for (const { 0: found, index } of inserted.toString().matchAll(/[\r\n\ufeff]/g)) {
      const at = from + index;
      if (found === "\n" && usesReturns && lacksReturn(at))
        changes.push({ from: at, insert: "\r" });
      if (found === "\r" && lacksReturn(at + 1)) drop(at);
      if (found === BOM && at > 0) drop(at);
    }
    if (splitsEnding(before, oldFrom) && lacksReturn(from)) drop(from - 1);
    if (splitsEnding(before, oldTo) && lacksReturn(to)) {
      const tookOnlyReturn = oldTo - oldFrom === 1 && edit.isUserEvent("delete.forward");
      if (tookOnlyReturn) drop(to);
      else changes.push({ from: to, insert: "\r" });
    }
    if (oldTo === 0 && to > 0 && startOf(before)) drop(to);
  });
  return changes.length ? [edit, { changes, sequential: true }] : [edit];
}

function withReachableSelection(edit: Transaction): TransactionSpec[] {
  const { newDoc, newSelection } = edit;
  const ranges = newSelection.ranges.map((range) => {
    const [anchor, head] = [reachable(newDoc, range.anchor), reachable(newDoc, range.head)];
    return EditorSelection.range(anchor, head, range.goalColumn);
  });
  const selection = EditorSelection.create(ranges, newSelection.mainIndex);
  return selection.eq(newSelection) ? [edit] : [edit, { selection, sequential: true }];
}

/** One step to the right would end between CR and LF, and be taken back. */
const stepOver = (extend: boolean) => (view: EditorView) => {
  const { anchor, head, empty } = view.state.selection.main;
  if (!splitsEnding(view.state.doc, head + 1) || !(empty || extend)) return false;
  const selection = { anchor: extend ? anchor : head + 2, head: head + 2 };
  view.dispatch({ selection, scrollIntoView: true, userEvent: "select" });
  return true;
};

const steppingOver = Prec.high(
  keymap.of(
    ["ArrowRight", "Ctrl-ArrowRight", "Alt-ArrowRight"].map((key) => ({
      key,
      run: stepOver(false),
      shift: stepOver(true),
    })),
  ),
);

/** CodeMirror's command does not say that the user made its change, which would go unmended. */
const commenting = keymap.of([
  {
    key: "Mod-/",
    run: (view) =>
      toggleComment({
        state: view.state,
        dispatch: ({ changes }) => view.dispatch({ changes, userEvent: "input" }),
      }),
  },
]);

const hidden = new MatchDecorator({ regexp: /\r$|^\ufeff/g, decoration: Decoration.replace({}) });

const hiding = ViewPlugin.define(
  (view) => ({
    marks: hidden.createDeco(view),
    update(update) {
      if (update.docChanged || update.viewportChanged) this.marks = hidden.createDeco(update.view);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);
