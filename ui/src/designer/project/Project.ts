import type { Schema } from "../../api/types";
import type { Values } from "../../pages/stacks/ParameterFields";
import { type Draft, DraftKeeper } from "./drafts";
import { type KeptSheet, Sheet } from "./Sheet";

export type Contents = Pick<Draft, "main" | "sheets"> & Partial<Pick<Draft, "stack" | "values">>;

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
  version = 0;
  /** The parameters that are known not to be secret. Only their values are stored. */
  #public: string[];
  readonly #templates = new Map<string, { texts: string[]; template: Schema<"TemplateFiles"> }>();
  readonly #listeners = new Set<() => void>();

  constructor(user: string, contents: Contents, stored?: Draft) {
    this.main = contents.main;
    this.stack = contents.stack ?? "";
    this.values = contents.values ?? {};
    this.#public = Object.keys(stored?.values ?? {});
    for (const kept of contents.sheets) this.sheets.set(kept.name, new Sheet(kept, this.changed));
    const gather = () => ({
      main: this.main,
      stack: this.stack,
      values: this.publicValues,
      sheets: [...this.sheets.values()].map((sheet) => sheet.kept),
    });
    this.keeper = new DraftKeeper(user, stored, gather, () => this.changed(false));
  }

  get publicValues(): Values {
    const given = Object.entries(this.values);
    return Object.fromEntries(
      given.filter(([name, value]) => value && this.#public.includes(name)),
    );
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

  set = (changes: Partial<Pick<Project, "main" | "stack" | "values">>) => {
    Object.assign(this, changes);
    this.changed();
  };

  add(kept: KeptSheet) {
    this.sheets.set(kept.name, new Sheet(kept, this.changed));
    this.changed();
  }

  learn(parameters: Schema<"TemplateParameter">[]) {
    const before = JSON.stringify(this.publicValues);
    this.#public = parameters.filter((one) => !one.no_echo).map((one) => one.name);
    if (JSON.stringify(this.publicValues) !== before) this.changed();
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
    for (const text of files.values()) {
      for (const [name, sheet] of this.sheets) {
        if (!files.has(name) && text.includes(baseName(name))) files.set(name, sheet.text);
      }
    }
    const template = { main, files: Object.fromEntries(files) };
    this.#templates.set(main, { texts, template });
    return template;
  }
}

export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** The name of the file that a path in another file points to. */
export function beside(file: string, path: string) {
  const parts: string[] = [];
  for (const part of [...file.split("/").slice(0, -1), ...path.split(/[/\\]/)]) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return (file.startsWith("/") ? "/" : "") + parts.join("/");
}

export const sheetsOf = (files: Record<string, string>): KeptSheet[] =>
  Object.entries(files).map(([name, text]) => ({ name, text, isSaved: true }));
