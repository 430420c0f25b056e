import type { KeptSheet } from "./Sheet";

interface Work {
  main: string;
  sheets: KeptSheet[];
  stack: string;
  values: Record<string, string>;
}

export interface Draft extends Work {
  id: string;
  /** Another with each write, which shows whether a second tab has written since. */
  stamp: string;
  at: string;
  /** One that has only been opened survives a reload, but is not listed. */
  isEdited: boolean;
}

const PAUSE_MS = 400;
const keyOf = (user: string, id: string) => `tradewind.draft.${JSON.stringify(user)}.${id}`;
const newId = () => crypto.randomUUID().slice(0, 8);

export function storedDraft(user: string, id: string): Draft | undefined {
  try {
    const draft = JSON.parse(localStorage.getItem(keyOf(user, id)) ?? "");
    return draft.sheets.some(({ name }: KeptSheet) => name === draft.main) ? draft : undefined;
  } catch {
    return undefined;
  }
}

export function storedDrafts(user: string) {
  const prefix = keyOf(user, "");
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix))
    .flatMap((key) => storedDraft(user, key.slice(prefix.length)) ?? []);
}

export const removeDraft = (user: string, id: string) => localStorage.removeItem(keyOf(user, id));

/** Writes one project to the browser's storage, soon after each change. */
export class DraftKeeper {
  id: string;
  /** Why the last write failed. */
  failure: string | undefined;
  /** A second tab had changed the draft, so this one has become a copy. */
  isCopy = false;
  isOwed = false;
  #stamp: string | undefined;
  #isEdited: boolean;
  #pause?: number;
  readonly #user: string;
  readonly #gather: () => Work;
  readonly #onWritten: () => void;

  constructor(user: string, stored: Draft | undefined, gather: () => Work, onWritten: () => void) {
    this.id = stored?.id ?? newId();
    this.#stamp = stored?.stamp;
    this.#isEdited = stored?.isEdited ?? false;
    this.#user = user;
    this.#gather = gather;
    this.#onWritten = onWritten;
  }

  get draft(): Draft {
    const at = new Date().toISOString();
    return { ...this.#gather(), id: this.id, stamp: newId(), at, isEdited: this.#isEdited };
  }

  get isOvertaken() {
    const stored = storedDraft(this.#user, this.id);
    return !!stored && stored.stamp !== this.#stamp;
  }

  keepSoon() {
    this.#isEdited = this.isOwed = true;
    clearTimeout(this.#pause);
    this.#pause = setTimeout(this.keep, PAUSE_MS);
  }

  keep = () => {
    clearTimeout(this.#pause);
    if (this.isOvertaken) [this.id, this.isCopy] = [newId(), true];
    const { draft } = this;
    try {
      localStorage.setItem(keyOf(this.#user, this.id), JSON.stringify(draft));
      [this.#stamp, this.failure, this.isOwed] = [draft.stamp, undefined, false];
    } catch (error) {
      const { name, message } = error as Error;
      this.failure = name === "QuotaExceededError" ? "the browser's storage is full" : message;
    }
    this.#onWritten();
  };

  discard() {
    clearTimeout(this.#pause);
    this.isOwed = false;
  }
}
