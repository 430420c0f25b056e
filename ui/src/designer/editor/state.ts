import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import {
  bracketMatching,
  foldGutter,
  foldKeymap,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { lintGutter, lintKeymap } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  getDialog,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
  ViewPlugin,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { completing } from "./completion";
import { keepingEndings } from "./endings";
import { trail } from "./following";
import { explaining } from "./hover";
import { highlighting } from "./marks";
import { overtyping } from "./overtyping";
import { yamlSupport } from "./yaml";

/** CodeMirror's dialog does not see the focus in a shadow root, and so does not give it back. */
const refocusing = ViewPlugin.define((view) => ({
  wasAsking: false,
  update() {
    queueMicrotask(() => {
      const isAsking = !!getDialog(view, "cm-goto-line");
      if (this.wasAsking && !isAsking) view.focus();
      this.wasAsking = isAsking;
    });
  },
}));

// Tab is left to move the focus. Ctrl+] and Ctrl+[ indent.
const COMMON = [
  history(),
  trail,
  completing,
  explaining,
  highlighting,
  lintGutter(),
  lineNumbers(),
  foldGutter({ openText: "▾", closedText: "▸" }),
  highlightActiveLineGutter(),
  drawSelection(),
  syntaxHighlighting(classHighlighter),
  bracketMatching(),
  closeBrackets(),
  indentOnInput(),
  search({ top: true }),
  refocusing,
  overtyping,
  keymap.of(
    [
      closeBracketsKeymap,
      defaultKeymap,
      searchKeymap,
      historyKeymap,
      foldKeymap,
      lintKeymap,
    ].flat(),
  ),
];

export function createState(text: string, fileName: string, more: Extension = []) {
  const isJson = fileName.endsWith(".json") || /^\s*\{\s*"/.test(text);
  return EditorState.create({
    doc: text,
    selection: { anchor: text.startsWith("\ufeff") ? 1 : 0 },
    extensions: [
      more,
      keepingEndings(text),
      isJson ? json() : yamlSupport,
      indentUnit.of(/^( {1,8}|\t)(?=["\w])/m.exec(text)?.[0] ?? "  "),
      EditorView.contentAttributes.of({ "aria-label": `Text of ${fileName}`, tabindex: "0" }),
      COMMON,
    ],
  });
}
