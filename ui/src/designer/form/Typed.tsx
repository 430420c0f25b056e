import {
  type ComponentProps,
  type KeyboardEvent,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from "react";

const PAUSE_MS = 500;

interface TypedProps extends Omit<ComponentProps<"textarea">, "value"> {
  value: string;
  /** False if it was refused. What was typed then stays, to be put right. */
  onSave: (text: string) => boolean;
  /** A name, which is one line, and is not saved while it may be half typed. */
  isName?: boolean;
}

/** A box whose text is saved after a pause, on Enter, and when it or the page is left. */
export function Typed({ value, onSave, isName, ...rest }: TypedProps) {
  const [draft, setDraft] = useState<{ text: string; state: "typed" | "saved" | "refused" }>();
  const [known, setKnown] = useState(value);
  if (known !== value) {
    // The draft has served, or an undo has overtaken it.
    setKnown(value);
    if (draft?.state !== "typed") setDraft(undefined);
  }

  // Saving may remove this box, before it learns that it has saved.
  const sent = useRef(draft);
  function save(isDone: boolean) {
    if (!draft || (draft.state === "typed" && draft === sent.current)) return;
    sent.current = draft;
    const isSaved = draft.state === "typed" ? onSave(draft.text) : draft.state === "saved";
    setDraft(isSaved && isDone ? undefined : { ...draft, state: isSaved ? "saved" : "refused" });
  }
  const saveNow = useEffectEvent(save);
  const isWaiting = !isName && draft?.state === "typed" && draft;
  useEffect(() => {
    if (!isWaiting) return;
    const timer = setTimeout(() => saveNow(false), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [isWaiting]);
  useEffect(() => {
    const leave = () => saveNow(true);
    addEventListener("beforeunload", leave, { capture: true });
    return () => {
      removeEventListener("beforeunload", leave, { capture: true });
      leave();
    };
  }, []);

  const text = draft?.text ?? value;
  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter" && (isName || !(event.shiftKey || text.includes("\n")))) {
      event.preventDefault();
      save(true);
    } else if (event.key === "Escape" && draft && draft.state !== "saved") {
      event.stopPropagation();
      setDraft(undefined);
      onSave(value);
    }
  }
  return (
    <textarea
      rows={1}
      spellCheck={false}
      {...rest}
      value={text}
      onChange={(event) => setDraft({ text: event.target.value, state: "typed" })}
      onKeyDown={onKeyDown}
      onBlur={() => save(true)}
    />
  );
}
