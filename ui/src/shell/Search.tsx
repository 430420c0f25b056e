import { type KeyboardEvent, useEffect, useId, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { Dialog } from "../components/Dialog";
import { Icon } from "../components/Icon";
import { useFindings } from "./findings";

function isShortcut({ key, ctrlKey, metaKey, target }: globalThis.KeyboardEvent) {
  if (ctrlKey || metaKey) return key === "k";
  return key === "/" && !(target as Element).closest("input, select, textarea, [contenteditable]");
}

export function Search() {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    const onKey = (event: globalThis.KeyboardEvent) => {
      if (!isShortcut(event)) return;
      event.preventDefault();
      setOpen(true);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return (
    <>
      <button type="button" className="button search" onClick={() => setOpen(true)}>
        <Icon name="search" />
        <span className="grow">Search</span>
        <kbd>/</kbd>
      </button>
      {isOpen && <Palette onClose={() => setOpen(false)} />}
    </>
  );
}

const reveal = (element: Element | null) => element?.scrollIntoView({ block: "nearest" });

function Palette({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState("");
  const [steps, setSteps] = useState(0);
  const findings = useFindings(text.trim());
  const chosen = findings.at(steps % findings.length);
  const id = useId();

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "ArrowDown") setSteps(steps + 1);
    else if (event.key === "ArrowUp") setSteps(steps - 1);
    else if (event.key === "Enter" && chosen) {
      onClose();
      navigate(chosen.href);
    } else return;
    event.preventDefault();
  };

  return (
    <Dialog label="Search" className="palette" onClose={onClose}>
      <label>
        <Icon name="search" />
        <input
          role="combobox"
          aria-label="Search everything"
          aria-expanded="true"
          aria-controls={id}
          aria-activedescendant={`${id}-${chosen?.href}`}
          placeholder="Pages, services, clusters, pipelines, resources…"
          autoComplete="off"
          spellCheck={false}
          maxLength={200}
          value={text}
          onChange={(event) => {
            setText(event.target.value);
            setSteps(0);
          }}
          onKeyDown={onKeyDown}
        />
      </label>
      <div id={id} role="listbox" aria-label="Results">
        {findings.map((one) => (
          <Link
            key={one.href}
            id={`${id}-${one.href}`}
            ref={one === chosen ? (element) => void reveal(element) : undefined}
            role="option"
            tabIndex={-1}
            aria-selected={one === chosen}
            href={one.href}
            onClick={onClose}
          >
            <Icon name={one.icon} />
            <span className="grow">{one.name}</span>
            <span className="note">{one.note}</span>
          </Link>
        ))}
      </div>
      <footer className="note">
        <kbd>↑</kbd> <kbd>↓</kbd> choose <kbd>Enter</kbd> open <kbd>Esc</kbd> close
      </footer>
    </Dialog>
  );
}
