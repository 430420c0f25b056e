import { unique } from "../../lib/collections";
import type { KeptSheet } from "./Sheet";

interface Work {
  main: string;
  sheets: KeptSheet[];
  stack: string;
  values: Record<string, string>;
  /** The stack that it came from or went to, and the operations on it that are no news. */
  origin?: { stack: string; operations: number[] } | undefined;
}

export interface Draft extends Work {
  id: string;
  /** Another with each write, which shows whether a second tab has written since. */
  stamp: string;
  at: string;
  /** One that has only been opened is not listed, and lasts only as long as its tab. */
  isEdited: boolean;
}

const PAUSE_MS = 400;
const keyOf = (user: string, id: string) => `tradewind.draft.${JSON.stringify(user)}.${id}`;
const newId = () => crypto.randomUUID().slice(0, 8);

export function storedDraft(user: string, id: string): Draft | undefined {
  try {
    const key = keyOf(user, id);
    const draft = JSON.parse(localStorage.getItem(key) ?? sessionStorage.getItem(key) ?? "");
    return draft.sheets.some(({ name }: KeptSheet) => name === draft.main) ? draft : undefined;
  } catch {
    return undefined;
  }
}

export function storedDrafts(user: string) {
  const prefix = keyOf(user, "");
  return unique([localStorage, sessionStorage].flatMap(Object.keys))
    .filter((key) => key.startsWith(prefix))
    .flatMap((key) => storedDraft(user, key.slice(prefix.length)) ?? []);
}

export function removeDraft(user: string, id: string) {
  for (const storage of [localStorage, sessionStorage]) storage.removeItem(keyOf(user, id));
}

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

  keepSoon(isEdited = true) {
    this.#isEdited ||= isEdited;
    this.isOwed = true;
    clearTimeout(this.#pause);
    this.#pause = setTimeout(this.keep, PAUSE_MS);
  }

  keep = () => {
    clearTimeout(this.#pause);
    if (this.isOvertaken) [this.id, this.isCopy] = [newId(), true];
    const { draft } = this;
    try {
      const key = keyOf(this.#user, this.id);
      (draft.isEdited ? localStorage : sessionStorage).setItem(key, JSON.stringify(draft));
      if (draft.isEdited) sessionStorage.removeItem(key);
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
