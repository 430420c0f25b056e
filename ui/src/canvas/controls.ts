/** What can be done on the canvas, whether by the pointer, a button or a key. */
import { useMemo, useState } from "react";
import { neighbourOf } from "./geometry";
import type { Box, CanvasProps, Point } from "./picture";
import { usePlaced } from "./placing";
import { useCamera } from "./viewing";
import { type Wire, wiresOf } from "./wires";

export type Question = "find" | "connect" | "disconnect" | "keys";
export type Controls = ReturnType<typeof useControls>;

const NUDGE = 24;

export function useControls({ boxes, lines, selected, onSelect, onOpen, editing }: CanvasProps) {
  const { placed, edition, arrange } = usePlaced(boxes, lines, editing?.places);
  const wires = useMemo(() => wiresOf(lines), [lines]);
  const [wireKey, setWireKey] = useState<string>();
  const [question, ask] = useState<Question>();
  const box = placed.find(({ name }) => name === selected);
  const wire = box ? undefined : wires.find(({ key }) => key === wireKey);
  const camera = useCamera(placed, edition, box);
  const itsLines =
    wire?.lines ?? lines.filter(({ from, to }) => box && [from, to].includes(box.name));

  const select = (name: string | undefined) => {
    setWireKey(undefined);
    onSelect(name);
  };
  const move = (name: string, to: Point) => {
    const all = placed.map(({ name, x, y }) => [name, { x, y }]);
    editing?.onPlace(Object.fromEntries([...all, [name, to]]));
  };

  return {
    placed,
    wires,
    box,
    wire,
    /** Those of whatever is selected. */
    itsLines,
    editing,
    camera,
    question,
    ask,
    select,
    move,
    open: (one: Box | undefined) => one?.opens && onOpen?.(one.name),
    selectWire({ key }: Wire) {
      onSelect(undefined);
      setWireKey(key);
    },
    step(direction: Point) {
      const next = box ? neighbourOf(box, direction, placed) : placed[0];
      if (next) select(next.name);
    },
    nudge({ x, y }: Point) {
      if (!box || !editing) return;
      const to = { x: box.x + x * NUDGE, y: box.y + y * NUDGE };
      move(box.name, to);
      camera.show(to);
    },
    remove() {
      const [line, another] = itsLines;
      if (!editing) return;
      if (box) editing.onRemove(box.name);
      else if (another) ask("disconnect");
      else if (line) editing.onDisconnect(line);
    },
    arrange() {
      editing?.onPlace({});
      arrange();
    },
  };
}
