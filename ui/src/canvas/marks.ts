import { lookOf } from "../components/states";
import { capitalised, spaced } from "../lib/format";
import type { Box } from "./picture";

export const toneOf = ({ state, fault }: Box) => (state ? lookOf(state).tone : fault);

const ENDING = 8;

/** A long name is cut before its ending, which is most often what tells it from others. */
export function halvesOf(name: string) {
  const letters = [...name];
  return [letters.slice(0, -ENDING).join(""), letters.slice(-ENDING).join("")] as const;
}

export const faultOf = ({ fault }: Box) => fault && (fault === "bad" ? "Error" : "Warning");

/** What its colour stands for, in words. */
export const captionOf = (box: Box) =>
  [faultOf(box), box.state && capitalised(spaced(box.state))].filter(Boolean).join(", ");
