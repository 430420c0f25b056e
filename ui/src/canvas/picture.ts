import type { Tone } from "../components/states";

export interface Point {
  x: number;
  y: number;
}

export interface Box {
  name: string;
  type: string;
  /** A plan's action, or how far it has come, like `create` or `waiting`. */
  state?: string;
  /** Why it waits or has failed. */
  note?: string;
  /** Of its worst fault in the text. */
  fault?: Tone;
  /** It is a nested stack. */
  opens?: boolean;
}

export interface Line {
  /** The one that needs the other. */
  from: string;
  to: string;
  kind: "reference" | "dependency";
  /** The property or the requirement. */
  label?: string;
}

/** The type of the data in a drag from the palette. The canvas hands the data back unread. */
export const DRAGGED = "application/x-tradewind-type";

export interface Editing {
  /** Where the user has put boxes. Others are laid out around them. */
  places: Record<string, Point>;
  /** All the places, as they are to be. None, after the automatic layout. */
  onPlace: (places: Record<string, Point>) => void;
  onDrop: (dragged: string, at: Point) => void;
  onConnect: (from: string, to: string) => void;
  onDisconnect: (line: Line) => void;
  onRemove: (name: string) => void;
}

export interface CanvasProps {
  /** Also the name of an exported picture. */
  title: string;
  boxes: Box[];
  lines: Line[];
  /** There are no boxes because the text does not parse. */
  isUnread?: boolean;
  /** It is brought into view when it changes. */
  selected?: string | undefined;
  onSelect: (name: string | undefined) => void;
  onOpen?: (name: string) => void;
  editing?: Editing | undefined;
}
