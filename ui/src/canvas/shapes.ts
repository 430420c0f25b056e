/** The whole picture as plain shapes, in the colours of the page. */
import type { Tone } from "../components/states";
import { BOX, type Placed } from "./geometry";
import { captionOf, halvesOf, toneOf } from "./marks";
import { courseOf, strung, type Wire } from "./wires";

export type Shape =
  | { d: string; fill?: string; stroke?: string; dashes?: number[] }
  | { text: string; x: number; y: number; size: number; weight: number; fill: string };

export const FONT = "Inter, system-ui, sans-serif";
export const fontOf = ({ weight, size }: { weight: number; size: number }) =>
  `${weight} ${size}px ${FONT}`;
const PADDING = 12;

export function colourOf(token: string, tone?: Tone) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.className = tone ?? "";
  probe.style.color = `var(--${token})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

const rounded = (x: number, y: number, width: number, height: number, r = 8) =>
  `M${x + r} ${y}h${width - 2 * r}q${r} 0 ${r} ${r}v${height - 2 * r}q0 ${r} ${-r} ${r}` +
  `h${2 * r - width}q${-r} 0 ${-r} ${-r}v${2 * r - height}q0 ${-r} ${r} ${-r}z`;

export function shapesOf(boxes: Placed[], wires: Wire[], ruler: CanvasRenderingContext2D): Shape[] {
  const known = new Map<string, string>();
  const colour = (token: string, tone?: Tone) => {
    const key = `${token} ${tone}`;
    if (!known.has(key)) known.set(key, colourOf(token, tone));
    return known.get(key) as string;
  };
  const fitted = (
    [start, ending = ""]: readonly [string, string?],
    size: number,
    weight: number,
  ) => {
    ruler.font = fontOf({ size, weight });
    const letters = [...start.slice(0, 80)];
    let text = letters.join("") + ending;
    while (ruler.measureText(text).width > BOX.width - 2 * PADDING && letters.pop())
      text = `${letters.join("")}…${ending}`;
    return { text, size, weight };
  };

  const lines = strung(wires, boxes).flatMap(({ wire, start, end }): Shape[] => {
    const [{ path, head }, ink] = [courseOf(start, end, boxes), colour("fill", "quiet")];
    return [
      { d: path, stroke: ink, dashes: wire.kind === "dependency" ? [5, 4] : undefined },
      { d: head, fill: ink },
    ];
  });
  const drawn = boxes.flatMap((box): Shape[] => {
    const [tone, caption, x] = [toneOf(box), captionOf(box), box.x + PADDING];
    const paint = {
      fill: colour(tone ? "wash" : "surface", tone),
      stroke: colour(tone ? "fill" : "edge", tone),
    };
    const top = box.y + (caption ? 21 : 29);
    const frames = (box.opens ? [4, 0] : [0]).map((by) =>
      rounded(box.x + by, box.y + by, BOX.width, BOX.height),
    );
    const standing = [caption, box.note].filter(Boolean).join(": ");
    return [
      ...frames.map((d) => ({ d, ...paint })),
      { ...fitted(halvesOf(box.name), 13, 600), x, y: top, fill: colour("text") },
      { ...fitted([box.type], 11, 400), x, y: top + 16, fill: colour("muted") },
      ...(caption
        ? [{ ...fitted([standing], 11, 600), x, y: top + 32, fill: colour("ink", tone) }]
        : []),
    ];
  });
  return [...lines, ...drawn];
}
