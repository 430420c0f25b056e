import { useReactFlow, useViewportStore } from "@xyflow/react";
import { type PointerEvent, useMemo } from "react";
import { boundsOf, grown, type Placed } from "./geometry";
import { Sketch } from "./Sketch";
import { holds, viewOf } from "./viewing";

/** React Flow's own has an element for each box, and knows only those that it has been given. */
export function Minimap({ boxes }: { boxes: Placed[] }) {
  const flow = useReactFlow();
  const view = viewOf(useViewportStore((store) => store));
  const bounds = useMemo(() => boundsOf(boxes), [boxes]);
  if (!boxes.length || holds(view, bounds)) return null;
  const { x, y, width, height } = grown(bounds, Math.max(bounds.width, bounds.height) / 20);
  const steer = ({
    buttons,
    clientX,
    clientY,
    currentTarget,
    pointerId,
  }: PointerEvent<SVGSVGElement>) => {
    if (buttons !== 1) return;
    currentTarget.setPointerCapture(pointerId);
    const at = new DOMPoint(clientX, clientY).matrixTransform(
      currentTarget.getScreenCTM()?.inverse(),
    );
    void flow.setCenter(at.x, at.y, { zoom: flow.getZoom() });
  };
  return (
    <svg
      className="minimap"
      viewBox={`${x} ${y} ${width} ${height}`}
      aria-hidden="true"
      onPointerDown={steer}
      onPointerMove={steer}
    >
      <Sketch boxes={boxes} />
      <rect {...view} />
    </svg>
  );
}
