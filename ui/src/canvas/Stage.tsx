import {
  Background,
  type OnConnectEnd,
  ReactFlow,
  useReactFlow,
  ViewportPortal,
} from "@xyflow/react";
import { type DragEvent, type Ref, useMemo, useState } from "react";
import { unique } from "../lib/collections";
import type { Controls } from "./controls";
import { areaOf, BOX, boxAt, grown, overlap } from "./geometry";
import { press } from "./keys";
import { DRAGGED, type Point } from "./picture";
import { type BoxNode, nodeOf, ResourceBox } from "./ResourceBox";
import { Sketch } from "./Sketch";
import { useSurroundings, ZOOMS } from "./viewing";
import { Wiring } from "./Wiring";

const NODE_TYPES = { box: ResourceBox };
// More are too small to read, and are only sketched.
const MOST_BOXES = 300;
const GRID: [number, number] = [4, 4];
// The canvas has keys of its own, which act only while it has the focus.
const NO_KEYS = {
  disableKeyboardA11y: true,
  nodesFocusable: false,
  deleteKeyCode: null,
  selectionKeyCode: null,
  multiSelectionKeyCode: null,
  panActivationKeyCode: null,
};

interface Props {
  ref: Ref<HTMLDivElement>;
  title: string;
  controls: Controls;
}

/** React Flow is given only the boxes in view. */
export function Stage({ ref, title, controls }: Props) {
  const { placed, wires, box: selected, wire, editing, select } = controls;
  const flow = useReactFlow();
  const view = useSurroundings();
  const [held, setHeld] = useState<Point & { name: string }>();
  const [source, setSource] = useState<string | null>();
  const boxes = useMemo(
    () =>
      held ? placed.map((box) => (box.name === held.name ? { ...box, ...held } : box)) : placed,
    [placed, held],
  );
  const { isAimed } = controls.camera;
  const inView = useMemo(
    () => boxes.filter((box) => isAimed && overlap(areaOf(box), view)),
    [boxes, view, isAimed],
  );
  const isSketch = inView.length > MOST_BOXES;
  const nodes = useMemo(() => {
    const inUse = boxes.filter(({ name }) => [selected?.name, held?.name, source].includes(name));
    return unique([...(isSketch ? [] : inView), ...inUse]).map((box) =>
      nodeOf(box, box.name === selected?.name),
    );
  }, [boxes, inView, isSketch, selected?.name, held?.name, source]);

  const pointOf = ({ clientX: x, clientY: y }: Pick<MouseEvent, "clientX" | "clientY">) =>
    flow.screenToFlowPosition({ x, y });
  const onConnectEnd: OnConnectEnd = (event, { fromNode }) => {
    setSource(undefined);
    const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
    const target = pointer && boxAt(inView, pointOf(pointer));
    if (fromNode && target && target.name !== fromNode.id)
      editing?.onConnect(fromNode.id, target.name);
  };
  const onDragOver = (event: DragEvent) => {
    if (editing && event.dataTransfer.types.includes(DRAGGED)) event.preventDefault();
  };
  const onDrop = (event: DragEvent) => {
    const dragged = event.dataTransfer.getData(DRAGGED);
    if (!dragged) return;
    event.preventDefault();
    const { x, y } = pointOf(event);
    editing?.onDrop(dragged, { x: x - BOX.width / 2, y: y - BOX.height / 2 });
  };

  return (
    <ReactFlow<BoxNode>
      {...ZOOMS}
      {...NO_KEYS}
      ref={ref}
      tabIndex={0}
      aria-label={`Graph of ${title}. Arrows select, and ? lists the keys.`}
      onKeyDown={(event) => press(event, controls)}
      className={source ? "connecting" : undefined}
      nodes={nodes}
      nodeTypes={NODE_TYPES}
      nodesDraggable={!!editing}
      nodesConnectable={!!editing}
      elementsSelectable={false}
      connectOnClick={false}
      zoomOnDoubleClick={false}
      snapToGrid
      snapGrid={GRID}
      attributionPosition="top-right"
      onNodeClick={(_, { id }) => select(id)}
      onNodeDoubleClick={(_, { data }) => controls.open(data)}
      onNodeDrag={(_, { id, position }) => setHeld({ name: id, ...position })}
      onNodeDragStop={(_, { id, position }) => {
        setHeld(undefined);
        controls.move(id, position);
      }}
      onPaneClick={(event) => select(boxAt(inView, pointOf(event))?.name)}
      onConnectStart={(_, { nodeId }) => setSource(nodeId)}
      onConnectEnd={onConnectEnd}
      onDragOver={onDragOver}
      onDrop={onDrop}
    >
      {!isSketch && <Background gap={24} size={1.6} />}
      <ViewportPortal>
        <svg className="underlay" aria-hidden="true">
          {isSketch && <Sketch boxes={boxes} />}
          {isSketch && selected && (
            <rect className="spot" {...grown(areaOf(selected), view.width / 80)} />
          )}
          {isAimed && (
            <Wiring
              wires={wires}
              boxes={boxes}
              view={view}
              selected={wire?.key ?? selected?.name}
              onSelect={controls.selectWire}
            />
          )}
        </svg>
      </ViewportPortal>
    </ReactFlow>
  );
}
