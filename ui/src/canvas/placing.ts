/** Where each box is. One that has been shown stays where it is, whatever comes and goes. */
import { useState } from "react";
import { areaOf, boundsOf, CELL, grown, overlap, type Placed } from "./geometry";
import { layOut } from "./layout";
import type { Box, Line, Point } from "./picture";

type Places = Map<string, Point>;
type Chosen = Record<string, Point> | undefined;

/** The first free cell from there on, in reading order. */
function freeFrom(start: Point, taken: Point[]) {
  const bounds = boundsOf(taken);
  const right = bounds.x + Math.max(bounds.width, 2 * CELL.width - 1);
  for (let { x, y } = start; ; x = bounds.x, y += CELL.height) {
    const inRow = taken.filter((place) => Math.abs(place.y - y) < CELL.height).map(areaOf);
    for (; x < right; x += CELL.width) {
      const room = grown(areaOf({ x, y }), 12);
      if (!inRow.some((area) => overlap(area, room))) return { x, y };
    }
  }
}

function placeAround(places: Places, fresh: string[], lines: Line[], vacated: Point[]) {
  for (const name of fresh) {
    const taken = [...places.values()];
    const needed = lines.flatMap(({ from, to }) => (from === name && places.get(to)) || []);
    const lowest = needed.sort((a, b) => b.y - a.y)[0];
    const under = lowest && { x: lowest.x, y: lowest.y + CELL.height };
    // A box that comes as another goes has most likely been renamed.
    places.set(name, freeFrom(vacated.pop() ?? under ?? boundsOf(taken), taken));
  }
}

/** For more than can be fitted in one by one. */
function placeBelow(places: Places, fresh: string[], lines: Line[]) {
  const { x, y, height } = boundsOf([...places.values()]);
  const top = places.size ? y + height + CELL.height / 2 : 0;
  for (const [name, at] of layOut(fresh, lines)) places.set(name, { x: x + at.x, y: top + at.y });
}

interface Placing {
  placed: Placed[];
  /** They are kept under the chosen ones, for when a move is undone. */
  automatic: Places;
}

const NOTHING: Placing = { placed: [], automatic: new Map() };

function place(boxes: Box[], lines: Line[], chosen: Chosen, earlier: Placing) {
  const names = new Set(boxes.map(({ name }) => name));
  const staying = (places: Iterable<[string, Point]>) =>
    [...places].filter(([name]) => names.has(name));
  const gone = earlier.placed.filter(({ name }) => !names.has(name));
  const isAnother = (earlier.placed.length - gone.length) * 2 < names.size;
  const automatic = new Map(isAnother ? [] : staying(earlier.automatic));
  const places = new Map([...automatic, ...staying(Object.entries(chosen ?? {}))]);
  const fresh = [...names].filter((name) => !places.has(name));
  const isAnew = (!places.size && names.size > 0) || (isAnother && names.size > 1);
  if (!places.size || fresh.length > 20) placeBelow(places, fresh, lines);
  else placeAround(places, fresh, lines, gone);
  for (const name of fresh) automatic.set(name, places.get(name) as Point);
  const placed = boxes.map((box): Placed => ({ ...box, ...(places.get(box.name) as Point) }));
  return { boxes, chosen, automatic, placed, isAnew };
}

export function usePlaced(boxes: Box[], lines: Line[], chosen: Chosen) {
  const [last, setLast] = useState(() => ({
    ...place(boxes, lines, chosen, NOTHING),
    edition: 0,
  }));
  const update = (chosen: Chosen, earlier: Placing) => {
    const next = place(boxes, lines, chosen, earlier);
    setLast({ ...next, edition: last.edition + Number(next.isAnew) });
  };
  if (last.boxes !== boxes || last.chosen !== chosen) update(chosen, last);
  return {
    placed: last.placed,
    /** Goes up when the picture is another one, which is to be brought into view. */
    edition: last.edition,
    arrange: () => update(undefined, NOTHING),
  };
}
