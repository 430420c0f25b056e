import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { memo } from "react";
import { Icon } from "../components/Icon";
import { Badge } from "../components/Status";
import { BOX, type Placed } from "./geometry";
import { faultOf, halvesOf, toneOf } from "./marks";
import type { Box } from "./picture";

export type BoxNode = Node<Pick<Box, keyof Box>>;

const HANDLES: BoxNode["handles"] = [
  { type: "source", position: Position.Right, x: BOX.width, y: BOX.height / 2 },
];

/** With its size and its handle given, it can be drawn before it has been measured. */
export const nodeOf = (box: Placed, isSelected: boolean): BoxNode => ({
  id: box.name,
  type: "box",
  data: box,
  position: { x: box.x, y: box.y },
  ...BOX,
  measured: BOX,
  handles: HANDLES,
  selected: isSelected,
  className: ["resource-box", toneOf(box) ?? "plain", box.opens ? "opens" : ""].join(" "),
  domAttributes: { "aria-roledescription": undefined },
});

function Name({ name }: { name: string }) {
  const [start, ending] = halvesOf(name);
  return (
    <b title={name}>
      <span>{start}</span>
      {ending}
    </b>
  );
}

export const ResourceBox = memo(({ data: box, isConnectable }: NodeProps<BoxNode>) => (
  <>
    <Name name={box.name} />
    <span title={box.type}>{box.type}</span>
    {box.note && <small title={box.note}>{box.note}</small>}
    {box.state && <Badge state={box.state} />}
    {box.fault && (
      <span className={`badge fault ${box.fault}`}>
        <Icon name="warning" />
        {faultOf(box)}
      </span>
    )}
    {isConnectable && (
      <Handle type="source" position={Position.Right} title="Drag to what this needs" />
    )}
  </>
));
