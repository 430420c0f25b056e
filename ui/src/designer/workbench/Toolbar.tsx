import { redo, redoDepth, undo, undoDepth } from "@codemirror/commands";
import { useMutation } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { Link } from "wouter";
import { InfoDialog } from "../../components/Dialog";
import { Icon, type IconName } from "../../components/Icon";
import { Failure } from "../../components/Notices";
import { isCancelled } from "../project/opening";
import type { Project } from "../project/Project";
import type { Sheet } from "../project/Sheet";
import { downloadSheet, save } from "../project/saving";

interface ToolbarProps {
  project: Project;
  sheet: Sheet;
  isLaunching: boolean;
  onLaunch: (isLaunching: boolean) => void;
}

export function Toolbar({ project, sheet, isLaunching, onLaunch }: ToolbarProps) {
  const saving = useMutation({ mutationFn: () => save(project, sheet) });
  useShortcuts(sheet, saving.mutate);
  const isSaved = [...project.sheets.values()].every((one) => one.isSaved);
  return (
    <header className="workbench-bar">
      <Link className="button" href="/designer">
        <Icon name="left" />
        Designer
      </Link>
      <h1>{project.main}</h1>
      <span className="note grow" role="status">
        {isSaved ? saving.isSuccess && "Saved" : "Not saved"}
        {!isSaved && !project.keeper.failure && " · kept as a draft"}
      </span>
      <Tool icon="undo" label="Undo" isIdle={!undoDepth(sheet.state)} run={() => sheet.run(undo)} />
      <Tool icon="redo" label="Redo" isIdle={!redoDepth(sheet.state)} run={() => sheet.run(redo)} />
      <Tool icon="save" label="Save" run={() => saving.mutate()} />
      <Tool icon="download" label="Download" run={() => downloadSheet(sheet)} />
      <button
        type="button"
        className={`button launching ${isLaunching ? "" : "primary"}`}
        onClick={() => onLaunch(!isLaunching)}
      >
        <Icon name={isLaunching ? "left" : "play"} />
        {isLaunching ? "Back to the text" : "Launch"}
      </button>
      {saving.error && !isCancelled(saving.error) && (
        <InfoDialog title="It was not saved" onClose={saving.reset}>
          <Failure error={saving.error} />
        </InfoDialog>
      )}
    </header>
  );
}

/** An idle one is not disabled, which would drop the focus after the last undo. */
function Tool(props: { icon: IconName; label: string; isIdle?: boolean; run: () => void }) {
  return (
    <button type="button" className="button" aria-disabled={props.isIdle} onClick={props.run}>
      <Icon name={props.icon} />
      {props.label}
    </button>
  );
}

function useShortcuts(sheet: Sheet, onSave: () => void) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
    const target = event.composedPath()[0] as HTMLElement;
    if (!key || !["s", "y", "z"].includes(key) || event.defaultPrevented) return;
    if (document.querySelector("dialog[open]")) return;
    const isInForm = !!target.closest(".inspector");
    // A search box or a parameter is no part of the text, and has the browser's own history.
    const isAside = !isInForm && target.matches("input:not([role=combobox]), textarea");
    if (isAside && key !== "s") return;
    event.preventDefault();
    if (isInForm) {
      // A field gives up what has been typed in it when it loses the focus.
      target.blur();
      target.focus();
    }
    if (key === "s") onSave();
    else sheet.run(key === "y" || event.shiftKey ? redo : undo);
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
