import type { Transaction } from "@codemirror/state";
import { useEffect, useMemo } from "react";
import { Editor } from "../editor/Editor";
import type { Types } from "../model";
import type { Check } from "../project/checking";
import type { Actions } from "./actions";
import { Inspector } from "./Inspector";
import type { Navigation } from "./navigation";
import { resourceAtCursor } from "./picture";
import { Split } from "./Split";

interface WritingProps {
  navigation: Navigation;
  check: Check;
  types: Types;
  actions: Actions;
}

/** A file's text, over the form of its selected resource. */
export function Writing({ navigation, check, types, actions }: WritingProps) {
  const { sheet, selected, select } = navigation;
  const { outline, isBroken } = sheet.reading;
  const all = check.data?.problems;
  const problems = useMemo(
    () => all?.filter(({ file }) => file === sheet.name) ?? [],
    [all, sheet],
  );
  const span = outline?.resources.find(({ name }) => name === selected)?.span;

  const isFolded = selected === undefined;
  useEffect(() => {
    // The form would cover a cursor in the lower half of the text.
    const isTyping = document.activeElement?.closest(".text-pane");
    if (!isFolded && isTyping) sheet.take([sheet.state.update({ scrollIntoView: true })]);
  }, [isFolded, sheet]);

  const onUpdate = (transactions: readonly Transaction[]) => {
    sheet.take(transactions);
    if (!transactions.some((one) => one.selection)) return;
    sheet.onceRead(() => {
      const { reading, state } = sheet;
      if (!reading.isBroken) select(resourceAtCursor(reading.outline, state)?.name);
    });
  };
  const text = (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears of the focus leaving
    <div className="text-pane" onBlur={sheet.read}>
      <Editor
        key={sheet.name}
        state={sheet.state}
        {...{ onUpdate, outline, types, problems }}
        highlighted={isBroken ? undefined : span}
      />
    </div>
  );
  const form = <Inspector {...{ outline, isBroken, selected, types, problems, actions }} />;
  return (
    <Split
      label="Height of the text"
      direction="down"
      share={50}
      first={text}
      second={form}
      isFolded={isFolded}
    />
  );
}
