import type { EditorView } from "@codemirror/view";
import { type KeyboardEvent, useRef, useState } from "react";
import { Icon } from "../../components/Icon";
import { FUNCTIONS, type TemplateFunction, tagOf } from "./functions";
import { formAt, insertFunction } from "./inserting";
import { type Place, placeAt } from "./place";

const MOVES: Record<string, (at: number) => number> = {
  ArrowDown: (at) => at + 1,
  ArrowUp: (at) => at - 1,
  Home: () => 0,
  End: () => -1,
};

/** Where the cursor is, if a value may stand there. */
function valuePlace(view: EditorView) {
  const { to } = view.state.selection.main;
  if (/^:\s?$/.test(view.state.sliceDoc(to - 1, to + 1)))
    view.dispatch({ changes: { from: to, insert: " " }, selection: { anchor: to + 1 } });
  const place = placeAt(view.state, view.state.selection.main.to);
  if (!place?.path.length || place.hasColon || place.role === "tag") return undefined;
  const isAmongKeys = place.keysAt(place.path).length > 0;
  // A function takes the value's place, which is too much to lose of a script.
  return isAmongKeys || place.text.includes("\n") ? undefined : place;
}

const focusFirst = (menu: HTMLElement | null) => menu?.querySelector("button")?.focus();

export function FunctionMenu({ view }: { view: EditorView }) {
  const [opened, setOpened] = useState<{ place: Place | undefined }>();
  const opener = useRef<HTMLButtonElement>(null);
  const place = opened?.place;

  function choose(one?: TemplateFunction) {
    setOpened(undefined);
    view.focus();
    if (place && one) insertFunction(view, place, one);
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const items = [...event.currentTarget.querySelectorAll("button")];
    const at = MOVES[event.key]?.(items.indexOf(event.target as HTMLButtonElement));
    if (at !== undefined) items.at(at % items.length)?.focus();
    else if (event.key === "Escape") {
      setOpened(undefined);
      opener.current?.focus();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <>
      <button
        type="button"
        className="button small"
        ref={opener}
        aria-haspopup="menu"
        aria-expanded={!!opened}
        onMouseDown={(event) => opened && event.preventDefault()}
        onClick={() => (opened ? choose() : setOpened({ place: valuePlace(view) }))}
      >
        <Icon name="plus" />
        Insert a function
      </button>
      {opened && (
        <div
          className="function-menu"
          role="menu"
          aria-label="Functions"
          ref={focusFirst}
          onKeyDown={onKeyDown}
          onMouseDown={(event) => event.preventDefault()}
          onBlur={(event) =>
            event.currentTarget.contains(event.relatedTarget) || setOpened(undefined)
          }
        >
          {place ? (
            FUNCTIONS[place.syntax].map((one) => (
              <button type="button" role="menuitem" key={one.name} onClick={() => choose(one)}>
                <code>{formAt(view.state, place) === "tag" ? tagOf(one.name) : one.name}</code>
                <span className="note">{one.description}</span>
              </button>
            ))
          ) : (
            <button type="button" role="menuitem" onClick={() => choose()}>
              First put the cursor where a value goes.
            </button>
          )}
        </div>
      )}
    </>
  );
}
