import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { Prec } from "@codemirror/state";
import { type EditorView, keymap, ViewPlugin } from "@codemirror/view";
import { drawn } from "./cards";
import { type Choice, choicesAt } from "./choices";
import { FUNCTIONS, tagOf } from "./functions";
import { cardOfFunction } from "./hover";
import { insertChoice, insertFunction } from "./inserting";
import { knowledge } from "./knowledge";
import { type Place, placeAt } from "./place";

const STARTS_FUNCTION = /^(!|Fn:|get_)/;
const PAUSE_MS = 30;

async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const { view, state, pos, explicit } = context;
  const [known, word] = [view && knowledge.get(view), placeAt(state, pos)];
  if (!known || !word) return null;
  const wantsFunction = STARTS_FUNCTION.test(word.typed) && !word.hasColon;
  const { place, choices } = wantsFunction
    ? { place: word, choices: [] }
    : await choicesAt(word, known);
  // Enter would take the first choice, from someone who was only indenting.
  if (!explicit && !word.typed && !word.isQuoted && word.role === "either") return null;

  const present = word.keysAt(word.path);
  const absent = choices.filter((one) => !one.field || !present.includes(one.label));
  const isBlank = word.role === "key" ? !word.hasColon && !present.length : explicit && !word.text;
  const mayBeFunction = isBlank && !choices.length && word.path.length > 1;
  return {
    from: place.from,
    options:
      wantsFunction || mayBeFunction ? functions(word) : absent.map((one) => optionOf(one, place)),
    validFor: (text) =>
      choices.length + Number(wantsFunction) > 0 &&
      /^!?[\w:-]*$/.test(text) &&
      STARTS_FUNCTION.test(text) === wantsFunction,
  };
}

/** More may have been typed since the list was made. */
function grown(place: Place, cursor: number): Place {
  const more = cursor - place.from - place.typed.length;
  return { ...place, to: place.to + more, outer: { ...place.outer, to: place.outer.to + more } };
}

const optionOf = (choice: Choice, place: Place): Completion => ({
  label: choice.label,
  detail: choice.detail,
  boost: choice.boost,
  info: async () => drawn(await choice.card()),
  apply: (view, _, __, cursor) => insertChoice(view, grown(place, cursor), choice),
});

const functions = (place: Place): Completion[] =>
  FUNCTIONS[place.syntax].map((one, rank) => ({
    label: place.typed.startsWith("!") ? tagOf(one.name) : one.name,
    boost: -rank,
    info: () => drawn(cardOfFunction(one)),
    apply: (view, _, __, cursor) => insertFunction(view, grown(place, cursor), one),
  }));

/** Asks for the type of the resource that the cursor is in, before its properties are wanted. */
const prefetching = ViewPlugin.define((view: EditorView) => {
  let timer: ReturnType<typeof setTimeout> | undefined;
  function prefetch() {
    const { state } = view;
    const { from, text } = state.doc.lineAt(state.selection.main.head);
    const type = placeAt(state, from + text.search(/\w|\r?$/))?.resource?.type;
    const types = knowledge.get(view)?.types;
    if (type && types?.names.includes(type)) void types.get(type);
  }
  return {
    update({ selectionSet, state, startState }) {
      const lineOf = ({ doc, selection } = state) => doc.lineAt(selection.main.head).number;
      if (!selectionSet || lineOf(state) === lineOf(startState)) return;
      clearTimeout(timer);
      timer = setTimeout(prefetch, PAUSE_MS);
    },
    destroy: () => clearTimeout(timer),
  };
});

export const completing = [
  autocompletion({
    override: [complete],
    activateOnTypingDelay: 0,
    interactionDelay: 0,
    maxRenderedOptions: 30,
    icons: false,
    // `localeCompare` is slow over thousands of types.
    compareCompletions: (a, b) => (a.label < b.label ? -1 : 1),
  }),
  Prec.highest(keymap.of([{ key: "Tab", run: acceptCompletion }])),
  prefetching,
];
