import type { EditorState, Transaction } from "@codemirror/state";
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import type { Schema } from "../../api/types";
import "../../styles/editor.css";
import textStyles from "../../styles/editor-text.css?inline";
import type { Outline, Span, Types } from "../model";
import { FunctionMenu } from "./FunctionMenu";
import { followingView } from "./following";
import { knowledge } from "./knowledge";
import { highlight, reveal, showProblems } from "./marks";

interface EditorProps {
  state: EditorState;
  onUpdate: (transactions: readonly Transaction[]) => void;
  /** The last good one. */
  outline: Outline | undefined;
  types: Types;
  /** Those of this file. */
  problems: Schema<"TemplateProblem">[];
  highlighted?: Span | undefined;
}

export function Editor({ state, onUpdate, outline, types, problems, highlighted }: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const [{ view, follow } = {}, setFollowing] = useState<Partial<Following>>();
  const marked = useRef<Partial<Pick<EditorProps, "problems" | "highlighted">>>({});
  const report = useEffectEvent(onUpdate);
  const open = useEffectEvent((root: ShadowRoot) => followingView(root, state, report));

  useLayoutEffect(() => {
    if (!host.current) return;
    const following = open(shadowOf(host.current));
    setFollowing(following);
    return () => following.view.destroy();
  }, []);

  useLayoutEffect(() => {
    if (follow?.(state)) marked.current = {};
  }, [follow, state]);

  useEffect(() => {
    if (!view) return;
    knowledge.set(view, { outline, types });
    const before = marked.current;
    marked.current = { problems, highlighted };
    // The same problems again would undo how the marks have moved with the typing.
    if (!before.problems || !areSame(before.problems, problems)) showProblems(view, problems);
    const hasMoved = before.highlighted?.from !== highlighted?.from;
    if (hasMoved || before.highlighted?.to !== highlighted?.to || !before.problems)
      highlight(view, highlighted);
    if (hasMoved && highlighted && !view.root.activeElement) reveal(view, highlighted);
  });

  return (
    <div className="editor">
      <div className="editor-tools">
        {view && <FunctionMenu view={view} />}
        <span className="note">
          <kbd>Ctrl+Space</kbd> completes, <kbd>F1</kbd> explains
        </span>
      </div>
      <div className="editor-text" ref={host} />
    </div>
  );
}

type Following = ReturnType<typeof followingView>;

const areSame = (some: unknown[], others: unknown[]) =>
  some.length === others.length && some.every((one, at) => one === others[at]);

/** Outside a shadow root, CodeMirror adds a style element, which the page's policy forbids. */
function shadowOf(host: HTMLElement) {
  if (host.shadowRoot) return host.shadowRoot;
  const [root, sheet] = [host.attachShadow({ mode: "open" }), new CSSStyleSheet()];
  sheet.replaceSync(textStyles);
  root.adoptedStyleSheets = [sheet];
  return root;
}
