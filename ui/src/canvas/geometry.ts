import type { Box, Point } from "./picture";

export const BOX = { width: 208, height: 64 };
/** A box with the gap that follows it. */
export const CELL = { width: 248, height: 120 };

export interface Area extends Point {
  width: number;
  height: number;
}

/** `x` and `y` are its top left corner. */
export type Placed = Box & Point;

export const areaOf = ({ x, y }: Point): Area => ({ x, y, ...BOX });

export const grown = ({ x, y, width, height }: Area, by: number): Area => ({
  x: x - by,
  y: y - by,
  width: width + 2 * by,
  height: height + 2 * by,
});

export const overlap = (a: Area, b: Area) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** Of the boxes at these places. */
export function boundsOf(places: Point[]): Area {
  let { x, y } = places[0] ?? { x: 0, y: 0 };
  let [right, bottom] = [x, y];
  for (const place of places) {
    x = Math.min(x, place.x);
    y = Math.min(y, place.y);
    right = Math.max(right, place.x);
    bottom = Math.max(bottom, place.y);
  }
  return { x, y, width: right - x + BOX.width, height: bottom - y + BOX.height };
}

export const boxAt = (boxes: Placed[], point: Point) =>
  boxes.findLast((box) => overlap(areaOf(box), { ...point, width: 0, height: 0 }));

/** The nearest in a direction. One that is in line is preferred. */
export function neighbourOf(from: Point, direction: Point, boxes: Placed[]) {
  let best: { box?: Placed; distance: number } = { distance: Infinity };
  for (const box of boxes) {
    const [dx, dy] = [(box.x - from.x) / CELL.width, (box.y - from.y) / CELL.height];
    const ahead = dx * direction.x + dy * direction.y;
    const distance = ahead + 3 * Math.abs(dx * direction.y + dy * direction.x);
    if (ahead > 0 && distance < best.distance) best = { box, distance };
  }
  return best.box;
}
