import { useEffect, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { Icon } from "../components/Icon";
import { Chooser } from "../components/Picker";
import { useFindings } from "./findings";

function isShortcut({ key, ctrlKey, metaKey, target }: KeyboardEvent) {
  if (ctrlKey || metaKey) return key === "k";
  return key === "/" && !(target as Element).closest("input, select, textarea, [contenteditable]");
}

export function Search() {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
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

function Palette({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState("");
  return (
    <Chooser
      label="Search"
      inputLabel="Search everything"
      placeholder="Pages, services, clusters, pipelines, stacks, resources…"
      options={useFindings(text.trim()).map((one) => ({ ...one, key: one.href }))}
      text={text}
      onText={setText}
      onPick={({ href }) => navigate(href)}
      onClose={onClose}
    />
  );
}
