import { type Area, overlap } from "./geometry";
import type { Point } from "./picture";

interface Label extends Point {
  key: string;
  text: string;
}

// Generous, for the labels' font.
const LETTER = { width: 7.5, height: 14 };
const ROWS = [0, -1, 1, -2, 2];

function areaOf({ x, y, text }: Label): Area {
  const width = (text.length + 1) * LETTER.width;
  return { x: x - width / 2, y, width, height: LETTER.height };
}

/** Each moves up or down until it is clear of the others. One that finds no room is left out. */
export function spread(labels: Label[]) {
  const placed: Label[] = [];
  const isClear = (one: Label) => !placed.some((other) => overlap(areaOf(one), areaOf(other)));
  for (const label of labels) {
    const tries = ROWS.map((row) => ({ ...label, y: label.y + row * LETTER.height }));
    const clear = tries.find(isClear);
    if (clear) placed.push(clear);
  }
  return placed;
}
