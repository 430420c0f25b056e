import { type KeyboardEvent, type PointerEvent, type ReactNode, useState } from "react";

interface SplitProps {
  label: string;
  direction: "across" | "down";
  /** The percentage that the first pane starts with. */
  share: number;
  first: ReactNode;
  second: ReactNode;
  /** The second pane takes only the room that it needs. */
  isFolded?: boolean;
}

const [LEAST, MOST, STEP] = [15, 85, 5];

/** Two panes with a bar between them, which the pointer or the arrow keys move. */
export function Split({ label, direction, first, second, isFolded, ...props }: SplitProps) {
  const [share, setShare] = useState(props.share);
  const isAcross = direction === "across";
  const resize = (to: number) => setShare(Math.min(Math.max(to, LEAST), MOST));
  const onPointerMove = ({ currentTarget: bar, pointerId, clientX, clientY }: PointerEvent) => {
    if (!bar.hasPointerCapture(pointerId) || !bar.parentElement) return;
    const { x, y, width, height } = bar.parentElement.getBoundingClientRect();
    resize(100 * (isAcross ? (clientX - x) / width : (clientY - y) / height));
  };
  const onKeyDown = ({ key }: KeyboardEvent) => {
    if (key === "ArrowLeft" || key === "ArrowUp") resize(share - STEP);
    if (key === "ArrowRight" || key === "ArrowDown") resize(share + STEP);
  };
  return (
    <div className={`split ${direction}`}>
      <div style={{ flex: share }}>{first}</div>
      <hr
        inert={isFolded}
        tabIndex={0}
        aria-label={label}
        aria-orientation={isAcross ? "vertical" : "horizontal"}
        aria-valuenow={Math.round(share)}
        aria-valuemin={LEAST}
        aria-valuemax={MOST}
        onPointerDown={(event) => {
          event.preventDefault();
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={onPointerMove}
        onKeyDown={onKeyDown}
      />
      <div style={{ flex: isFolded ? "none" : 100 - share }}>{second}</div>
    </div>
  );
}
