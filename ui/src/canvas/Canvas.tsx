import type { CanvasProps } from "./picture";

export function Canvas({ title, boxes, onSelect }: CanvasProps) {
  return (
    <section className="canvas" aria-label={title}>
      {boxes.map(({ name }) => (
        <button key={name} type="button" className="button" onClick={() => onSelect(name)}>
          {name}
        </button>
      ))}
    </section>
  );
}
