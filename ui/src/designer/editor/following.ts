import { type EditorState, StateField, type Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

const next = new WeakMap<EditorState, Transaction>();

/** Notes how each state led to the next, wherever the transaction was made. */
export const trail = StateField.define<null>({
  create: () => null,
  update(_, transaction) {
    next.set(transaction.startState, transaction);
    return null;
  },
});

function stepsBetween(from: EditorState, to: EditorState) {
  const steps: Transaction[] = [];
  for (let step = next.get(from); step; step = next.get(step.state)) {
    steps.push(step);
    if (step.state === to) return steps;
  }
  return undefined;
}

/** A view whose state is held by someone else, who may lag behind it or get ahead of it. */
export function followingView(
  root: ShadowRoot,
  state: EditorState,
  onUpdate: (transactions: readonly Transaction[]) => void,
) {
  let shown = new WeakSet([state]);
  const view = new EditorView({
    state,
    root,
    parent: root,
    dispatchTransactions(transactions) {
      take(transactions);
      onUpdate(transactions);
    },
  });

  function take(transactions: readonly Transaction[]) {
    for (const one of transactions) {
      shown.add(one.state);
      next.delete(one.startState);
    }
    view.update(transactions);
  }

  /** Says whether the view had to start afresh, as for another file. */
  function follow(wanted: EditorState) {
    if (shown.has(wanted)) return false;
    const steps = stepsBetween(view.state, wanted);
    if (steps) {
      take(steps);
      if (steps.some((one) => one.selection)) view.dispatch({ scrollIntoView: true });
    } else {
      shown = new WeakSet([wanted]);
      view.setState(wanted);
    }
    return !steps;
  }

  return { view, follow };
}
