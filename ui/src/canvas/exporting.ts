/** The pages' security policy lets no SVG be loaded as an image, so each format is drawn anew. */
import { type Area, boundsOf, grown, type Placed } from "./geometry";
import { colourOf, FONT, fontOf, type Shape, shapesOf } from "./shapes";
import type { Wire } from "./wires";

const STROKE = 1.5;
// What every browser can hold.
const MOST_PIXELS = 16_000_000;
const LONGEST_SIDE = 16_000;

function element(tag: string, attributes: object, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) made.setAttribute(name, String(value));
  // XML has no way to write these.
  made.textContent = text.toWellFormed().replace(/[\p{Cc}\uFFFE\uFFFF]/gu, " ");
  return made;
}

function elementOf(shape: Shape) {
  if ("d" in shape) {
    const { d, fill = "none", stroke, dashes } = shape;
    return element("path", { d, fill, stroke, "stroke-dasharray": dashes });
  }
  const { text, size, weight, ...rest } = shape;
  return element("text", { ...rest, "font-size": size, "font-weight": weight }, text);
}

function asSvg(title: string, shapes: Shape[], area: Area) {
  const { x, y, width, height } = area;
  const viewBox = [x, y, width, height].join(" ");
  const svg = element("svg", {
    width,
    height,
    viewBox,
    "font-family": FONT,
    "stroke-width": STROKE,
  });
  svg.append(element("title", {}, title), element("rect", { ...area, fill: colourOf("sunken") }));
  for (const shape of shapes) svg.append(elementOf(shape));
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

function paint(pen: CanvasRenderingContext2D, shape: Shape) {
  if (shape.fill) pen.fillStyle = shape.fill;
  if ("text" in shape) {
    pen.font = fontOf(shape);
    return pen.fillText(shape.text, shape.x, shape.y);
  }
  const path = new Path2D(shape.d);
  if (shape.fill) pen.fill(path);
  if (!shape.stroke) return;
  pen.strokeStyle = shape.stroke;
  pen.setLineDash(shape.dashes ?? []);
  pen.stroke(path);
}

async function asPng(
  pen: CanvasRenderingContext2D,
  shapes: Shape[],
  { x, y, width, height }: Area,
) {
  const scale = Math.min(
    2,
    Math.sqrt(MOST_PIXELS / (width * height)),
    LONGEST_SIDE / Math.max(width, height),
  );
  Object.assign(pen.canvas, { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  pen.fillStyle = colourOf("sunken");
  pen.fillRect(0, 0, pen.canvas.width, pen.canvas.height);
  pen.setTransform(scale, 0, 0, scale, -x * scale, -y * scale);
  pen.lineWidth = STROKE;
  for (const shape of shapes) paint(pen, shape);
  const blob = await new Promise<Blob | null>((resolve) => pen.canvas.toBlob(resolve));
  if (!blob) throw new Error("The browser cannot make a PNG this large. Export it as SVG.");
  return blob;
}

export async function pictureAs(
  format: "svg" | "png",
  title: string,
  boxes: Placed[],
  wires: Wire[],
) {
  const pen = document.createElement("canvas").getContext("2d");
  if (!pen) throw new Error("The browser does not let this page draw.");
  const [shapes, area] = [shapesOf(boxes, wires, pen), grown(boundsOf(boxes), 40)];
  return format === "svg" ? asSvg(title, shapes, area) : await asPng(pen, shapes, area);
}
