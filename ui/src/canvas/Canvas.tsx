import "@xyflow/react/dist/base.css";
import "../styles/canvas.css";
import { ReactFlowProvider } from "@xyflow/react";
import { useRef } from "react";
import { Empty } from "../components/Notices";
import { useBusy } from "../lib/busy";
import { Footer, Toolbar } from "./Bars";
import { useControls } from "./controls";
import { Minimap } from "./Minimap";
import type { CanvasProps } from "./picture";
import { Questions } from "./Questions";
import { Stage } from "./Stage";

/** It fills its parent. */
export const Canvas = (props: CanvasProps) => (
  <ReactFlowProvider>
    <Board {...props} />
  </ReactFlowProvider>
);

function Board(props: CanvasProps) {
  const controls = useControls(props);
  const { placed, camera } = controls;
  const stage = useRef<HTMLDivElement>(null);
  const refocus = () => stage.current?.focus({ preventScroll: true });
  useBusy(!camera.isAimed);
  return (
    <div
      className="canvas"
      onPointerDownCapture={camera.touch}
      onKeyDownCapture={camera.touch}
      onWheelCapture={camera.touch}
      onDropCapture={camera.touch}
    >
      <Toolbar title={props.title} controls={controls} />
      <div
        className="stage"
        onPointerDownCapture={() =>
          stage.current?.focus({ preventScroll: true, focusVisible: false })
        }
      >
        <Stage ref={stage} title={props.title} controls={controls} />
        <Minimap boxes={placed} />
        {props.isUnread && (
          <Empty icon="warning" title="Nothing can be drawn yet">
            The resources appear once the text parses.
          </Empty>
        )}
        {!placed.length && !props.isUnread && (
          <Empty icon="stack" title="No resources">
            {props.editing && "Drag a type here from the palette."}
          </Empty>
        )}
      </div>
      <Footer controls={controls} refocus={refocus} />
      <Questions controls={controls} refocus={refocus} />
    </div>
  );
}
