import { EditorView } from "@codemirror/view";

/** Left to type over a selection, Chromium keeps its look in an inline style, which is forbidden. */
export const overtyping = EditorView.domEventHandlers({
  beforeinput({ inputType, data, isComposing }, view) {
    const { state } = view;
    const { from, to, empty } = state.selection.main;
    if (inputType !== "insertText" || !data || isComposing || empty) return false;
    const typing = () =>
      state.update(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    const handlers = state.facet(EditorView.inputHandler);
    if (!handlers.some((handle) => handle(view, from, to, data, typing))) view.dispatch(typing());
    return true;
  },
});
