import type { KeyboardEvent } from "react";
import { InfoDialog } from "../components/Dialog";
import { Facts } from "../components/Layout";
import type { Controls } from "./controls";
import type { Point } from "./picture";

const DIRECTIONS: Record<string, Point> = {
  arrowleft: { x: -1, y: 0 },
  arrowright: { x: 1, y: 0 },
  arrowup: { x: 0, y: -1 },
  arrowdown: { x: 0, y: 1 },
};

function commandFor({ key, shiftKey }: KeyboardEvent, controls: Controls) {
  const { box, wire, editing, camera, itsLines, ask } = controls;
  const direction = DIRECTIONS[key.toLowerCase()];
  if (direction) return () => (shiftKey ? controls.nudge : controls.step)(direction);
  const commands: Record<string, (() => unknown) | false | undefined> = {
    enter: () => controls.open(box),
    escape: (box || wire) && (() => controls.select(undefined)),
    delete: controls.remove,
    backspace: controls.remove,
    f: () => ask("find"),
    c: editing && box && (() => ask("connect")),
    x: editing && itsLines.length > 0 && (() => ask("disconnect")),
    "+": camera.zoomIn,
    "=": camera.zoomIn,
    "-": camera.zoomOut,
    "0": camera.fit,
    "?": () => ask("keys"),
  };
  return commands[key.toLowerCase()];
}

export function press(event: KeyboardEvent, controls: Controls) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target !== event.currentTarget)
    return;
  const command = commandFor(event, controls);
  if (!command) return;
  event.preventDefault();
  command();
}

export function Keys({ isEditing, onClose }: { isEditing: boolean; onClose: () => void }) {
  return (
    <InfoDialog title="Keys on the canvas" onClose={onClose}>
      <Facts
        of={{
          Arrows: "Select the next resource in that direction",
          F: "Find a resource",
          Enter: "Open a nested stack",
          "Shift + arrows": isEditing && "Move the resource",
          C: isEditing && "Connect it to one that it needs",
          X: isEditing && "Remove one of its lines",
          Delete: isEditing && "Delete the resource or the line",
          Esc: "Select nothing",
          "+, −, 0": "Zoom in, out, or to fit",
        }}
      />
    </InfoDialog>
  );
}
