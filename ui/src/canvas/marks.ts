import { lookOf } from "../components/states";
import { capitalised, spaced } from "../lib/format";
import type { Box } from "./picture";

export const toneOf = ({ state, fault }: Box) => (state ? lookOf(state).tone : fault);

export const faultOf = ({ fault }: Box) => fault && (fault === "bad" ? "Error" : "Warning");

/** What its colour stands for, in words. */
export const captionOf = (box: Box) =>
  [faultOf(box), box.state && capitalised(spaced(box.state))].filter(Boolean).join(", ");
