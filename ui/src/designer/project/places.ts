import { invertedEffects } from "@codemirror/commands";
import { StateEffect, StateField } from "@codemirror/state";
import type { Point } from "../../canvas/picture";

export type Places = Record<string, Point>;

export const setPlaces = StateEffect.define<Places>();

/** Kept beside the text, so that one history undoes both. */
export const places = StateField.define<Places>({
  create: () => ({}),
  update: (before, { effects }) => effects.findLast((one) => one.is(setPlaces))?.value ?? before,
  provide: (field) =>
    invertedEffects.of(({ startState, effects }) =>
      effects.some((one) => one.is(setPlaces)) ? [setPlaces.of(startState.field(field))] : [],
    ),
});
