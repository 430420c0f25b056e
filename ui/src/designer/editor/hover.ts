import {
  activateHover,
  closeHoverTooltips,
  EditorView,
  hasHoverTooltips,
  hoverTooltip,
  keymap,
  type Tooltip,
} from "@codemirror/view";
import { type Card, drawn } from "./cards";
import { choicesAt } from "./choices";
import { FUNCTIONS, snippetOf, type TemplateFunction } from "./functions";
import { knowledge } from "./knowledge";
import { placeAt } from "./place";
import { functionOfTag } from "./words";

export function cardOfFunction(one: TemplateFunction): Card {
  const usage = snippetOf(one, "pair", false)
    .replace("#{0}", "")
    .replace(/#\{\d+:(.*?)\}/g, (_, text) => text || "name");
  return { title: one.name, facts: [usage], description: one.description };
}

async function explained(view: EditorView, at: number) {
  // Before a quote or a tag, the cursor would make a word of its own.
  const inside = at + Number(/^["'!]\w/.test(view.state.sliceDoc(at, at + 2)));
  const [known, word] = [knowledge.get(view), placeAt(view.state, inside)];
  if (!known || !word) return undefined;
  const { place, choices } = await choicesAt(word, known);
  const choice = choices.find((one) => one.label === place.text);
  if (choice) return { place, card: await choice.card() };
  const name = word.role === "tag" ? functionOfTag(word.text) : word.hasColon && word.text;
  const called = FUNCTIONS[word.syntax].find((one) => one.name === name);
  return called && { place, card: cardOfFunction(called) };
}

const documentation = hoverTooltip(
  async (view, at): Promise<Tooltip | null> => {
    const found = await explained(view, at);
    if (!found) return null;
    const { from, to } = found.place;
    return { pos: from, end: to, create: () => ({ dom: drawn(found.card) }) };
  },
  { hideOnChange: true },
);

function explainAtCursor(view: EditorView) {
  const { head } = view.state.selection.main;
  activateHover(view, head, 1, { until: (one) => one.docChanged || !!one.selection });
  void explained(view, head).then((found) => {
    const { title, facts = [], description } = found?.card ?? { title: "No documentation here" };
    const said = [title, ...facts, description].filter(Boolean).join(". ");
    view.dispatch({ effects: EditorView.announce.of(said) });
  });
  return true;
}

function close(view: EditorView) {
  if (!hasHoverTooltips(view.state)) return false;
  view.dispatch({ effects: closeHoverTooltips });
  return true;
}

export const explaining = [
  documentation,
  keymap.of([
    { key: "F1", run: explainAtCursor },
    { key: "Escape", run: close },
  ]),
];
