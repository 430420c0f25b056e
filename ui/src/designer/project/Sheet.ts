import { isolateHistory } from "@codemirror/commands";
import {
  ChangeSet,
  type EditorState,
  type StateCommand,
  type Transaction,
} from "@codemirror/state";
import { createState } from "../editor/state";
import type { Edit, Outline } from "../model";
import { outlineOf } from "../text/outline";
import { type Places, places, setPlaces } from "./places";

export interface KeptSheet {
  name: string;
  text: string;
  places?: Places;
  /** The same text is in a file, a stack or the gallery. */
  isSaved: boolean;
}

export type Step = (outline: Outline) => Edit[];

// The text is read in the pauses of typing, which it would otherwise slow down.
const pauseFor = (length: number) => (length > 20_000 ? 600 : 200);

/** One file of a template. Nothing is parsed until it is looked at. */
export class Sheet {
  readonly name: string;
  /** As it was last read. */
  text: string;
  saved: string | undefined;
  readonly #firstPlaces: Places;
  readonly #onChange: (isEdited: boolean) => void;
  #state?: EditorState;
  #reading?: { outline: Outline | undefined; isBroken: boolean };
  #pause: number | undefined;
  #waiting: (() => void) | undefined;

  constructor(kept: KeptSheet, onChange: (isEdited: boolean) => void) {
    this.name = kept.name;
    this.text = kept.text;
    this.saved = kept.isSaved ? kept.text : undefined;
    this.#firstPlaces = kept.places ?? {};
    this.#onChange = onChange;
  }

  get state() {
    this.#state ??= createState(
      this.text,
      this.name,
      places.init(() => this.#firstPlaces),
    );
    return this.#state;
  }

  get places() {
    return this.#state?.field(places) ?? this.#firstPlaces;
  }

  /** If the text is broken, the outline is that of the last one that was not. */
  get reading() {
    this.#reading ??= this.#parsed();
    return this.#reading;
  }

  get kept(): KeptSheet {
    const text = this.#state?.doc.toString() ?? this.text;
    return { name: this.name, text, places: this.places, isSaved: text === this.saved };
  }

  /** As it was last read. */
  get isSaved() {
    return this.text === this.saved;
  }

  #parsed() {
    const outline = outlineOf(this.text, this.name);
    return { outline: outline ?? this.#reading?.outline, isBroken: !outline };
  }

  /** Catches up with what has been typed. */
  read = () => {
    if (!this.#pause) return;
    clearTimeout(this.#pause);
    const [{ text }, waiting] = [this.kept, this.#waiting];
    this.#pause = this.#waiting = undefined;
    if (text !== this.text) {
      this.text = text;
      this.#reading = this.#parsed();
      this.#onChange(false);
    }
    waiting?.();
  };

  /** Runs it when the outline fits the text. A later one takes its place. */
  onceRead(action: () => void) {
    if (this.#pause) this.#waiting = action;
    else action();
  }

  take(transactions: readonly Transaction[]) {
    const before = this.state;
    this.#state = transactions.at(-1)?.state ?? before;
    const isRewritten = transactions.some((one) => one.docChanged);
    if (isRewritten) {
      clearTimeout(this.#pause);
      this.#pause = setTimeout(this.read, pauseFor(this.#state.doc.length));
    }
    this.#onChange(isRewritten || this.places !== before.field(places));
  }

  /** Takes `undo` or `redo`. */
  run(command: StateCommand) {
    command({ state: this.state, dispatch: (transaction) => this.take([transaction]) });
    this.read();
  }

  /** That of the text as it is now. */
  outlineToEdit() {
    this.read();
    const { outline, isBroken } = this.reading;
    if (!outline || isBroken) throw new Error(`${this.name} does not parse. Mend its text first.`);
    return outline;
  }

  /** All of it or none, as one entry in the history. Each step sees what those before it did. */
  edit(steps: Step[], placed?: () => Places) {
    const { doc } = this.state;
    let changes = ChangeSet.empty(doc.length);
    let outline: Outline | undefined;
    for (const step of steps) {
      outline ??= this.outlineToEdit();
      const { newLength } = changes;
      changes = changes.compose(ChangeSet.of(step(outline), newLength, "\n"));
      outline = outlineOf(changes.apply(doc).toString(), this.name);
      if (!outline) throw new Error("It would leave a text that does not parse.");
    }
    if (outline) {
      this.text = outline.text;
      this.#reading = { outline, isBroken: false };
    }
    const effects = placed ? [setPlaces.of(placed())] : [];
    this.take([this.state.update({ changes, effects, annotations: isolateHistory.of("full") })]);
    this.read();
  }
}
