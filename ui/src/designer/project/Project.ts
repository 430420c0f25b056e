import type { Schema } from "../../api/types";
import { unique } from "../../lib/collections";
import type { Values } from "../../pages/stacks/ParameterFields";
import { type Draft, DraftKeeper } from "./drafts";
import { mentions } from "./paths";
import { type KeptSheet, Sheet } from "./Sheet";

export type Contents = Pick<Draft, "main" | "sheets"> &
  Partial<Pick<Draft, "stack" | "values" | "origin">>;

/** A template that is open: its files, and what it is to be launched with. */
export class Project {
  readonly key = crypto.randomUUID();
  readonly sheets = new Map<string, Sheet>();
  /** Where Save writes each file. */
  readonly handles = new Map<string, FileSystemFileHandle>();
  readonly keeper: DraftKeeper;
  main: string;
  stack: string;
  values: Values;
  origin: Draft["origin"];
  version = 0;
  /** The parameters that are known not to be secret. Only their values are stored. */
  #public: string[];
  #secret: string[] = [];
  /** Those whose values were typed as secrets. They stay so, whatever the text says later. */
  #hidden: string[] = [];
  readonly #templates = new Map<string, { texts: string[]; template: Schema<"TemplateFiles"> }>();
  readonly #listeners = new Set<() => void>();

  constructor(user: string, contents: Contents, stored?: Draft) {
    this.main = contents.main;
    this.stack = contents.stack ?? "";
    this.values = contents.values ?? {};
    this.origin = contents.origin;
    this.#public = Object.keys(stored?.values ?? {});
    for (const kept of contents.sheets) this.sheets.set(kept.name, new Sheet(kept, this.changed));
    const gather = () => ({
      main: this.main,
      stack: this.stack,
      values: this.publicValues,
      origin: this.origin,
      sheets: [...this.sheets.values()].map((sheet) => sheet.kept),
    });
    this.keeper = new DraftKeeper(user, stored, gather, () => this.changed(false));
  }

  get publicValues(): Values {
    const isPublic = (name: string) => this.#public.includes(name) && !this.isHidden(name);
    return Object.fromEntries(Object.entries(this.values).filter(([name]) => isPublic(name)));
  }

  isHidden = (name: string) => this.#hidden.includes(name);

  #hide() {
    this.#hidden = unique([...this.#hidden, ...this.#secret]).filter((name) => this.values[name]);
  }

  subscribe = (listener: () => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  changed = (isEdited = true) => {
    this.version++;
    if (isEdited) this.keeper.keepSoon();
    for (const listener of this.#listeners) listener();
  };

  /** What it is launched with is kept, but is no edit of the template. */
  set = (changes: Partial<Pick<Project, "stack" | "values" | "origin">>) => {
    Object.assign(this, changes);
    this.#hide();
    this.keeper.keepSoon(false);
    this.changed(false);
  };

  /** An operation on the stack that is this draft's own, or that the user has been told of. */
  acknowledge = (operation: number) => {
    const { stack, origin } = this;
    const earlier = origin?.stack === stack ? origin.operations : [];
    this.set({ origin: { stack, operations: [...earlier, operation] } });
  };

  makeMain(name: string) {
    this.main = name;
    this.changed();
  }

  add(kept: KeptSheet) {
    this.sheets.set(kept.name, new Sheet(kept, this.changed));
    this.changed();
  }

  remove(name: string) {
    this.sheets.delete(name);
    this.handles.delete(name);
    this.#templates.clear();
    this.changed();
  }

  rename({ kept }: Sheet, name: string) {
    this.add({ ...kept, name, isSaved: false });
    if (this.main === kept.name) this.main = name;
    this.remove(kept.name);
  }

  learn(parameters: Schema<"TemplateParameter">[]) {
    const before = JSON.stringify(this.publicValues);
    this.#public = parameters.filter((one) => !one.no_echo).map((one) => one.name);
    this.#secret = parameters.filter((one) => one.no_echo).map((one) => one.name);
    this.#hide();
    if (JSON.stringify(this.publicValues) !== before) this.set({});
  }

  /**
   * With only the files that it mentions, since a folder may hold others that are private.
   * It is the same object until a text changes.
   */
  templateFrom(main: string) {
    const texts = [...this.sheets.values()].map(({ text }) => text);
    const known = this.#templates.get(main);
    if (known && texts.every((text, at) => text === known.texts[at])) return known.template;
    const files = new Map([[main, this.sheets.get(main)?.text ?? ""]]);
    for (const [file, text] of files) {
      for (const [name, sheet] of this.sheets) {
        if (!files.has(name) && mentions({ name: file, text }, name)) files.set(name, sheet.text);
      }
    }
    const template = { main, files: Object.fromEntries(files) };
    this.#templates.set(main, { texts, template });
    return template;
  }
}

export const sheetsOf = (files: Record<string, string>): KeptSheet[] =>
  Object.entries(files).map(([name, text]) => ({ name, text, isSaved: true }));
