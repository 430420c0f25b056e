import type { ReactNode } from "react";
import type { Schema } from "../../api/types";
import { Banner } from "../../components/Notices";
import { lookOf } from "../../components/states";
import { capitalised, count } from "../../lib/format";

type Operation = Schema<"OperationView">;
type State = Operation["state"];

const SAYINGS: Record<State, string> = {
  queued: "Waiting for its turn",
  planning: "Reading the resources",
  applying: "Applying",
  cleaning_up: "Deleting what is no longer needed",
  rolling_back: "Rolling back",
  succeeded: "Applied",
  rolled_back: "Rolled back",
  failed: "Failed partway",
  uncertain: "A resource may have been created",
  refused: "Refused, and nothing was changed",
  cancelled: "Cancelled, and nothing was changed",
};
const ADVICE: Partial<Record<State, string>> = {
  failed: "What was done stays. Mend the cause, and run it again.",
  uncertain:
    "Look for it. Then plan again in the designer, with its id if it exists or forgetting it if not.",
};

export const isEmpty = ({ changes, output_changes, stack_changes }: Operation) =>
  !changes?.length && !output_changes?.length && !stack_changes?.length;

/** Where an operation has come to, why, and what to do about it. */
export function Outcome(props: {
  state: State;
  message: string;
  saying?: string | undefined;
  aside?: ReactNode;
}) {
  const { state, message, saying = SAYINGS[state], aside } = props;
  const { tone, icon } = lookOf(state);
  return (
    <Banner tone={tone} icon={icon} role="status" aside={aside}>
      <b>{saying}</b>
      {message && <div className="value">{message}</div>}
      {ADVICE[state] && <div>{ADVICE[state]}</div>}
    </Banner>
  );
}

export function Verdict({ of: operation, aside }: { of: Operation; aside?: ReactNode }) {
  const { kind, state, message, changes = [] } = operation;
  if (kind === "drift" && state === "succeeded" && changes.length) {
    return (
      <Banner tone="warn" icon="warning" role="status" aside={aside}>
        <b>{capitalised(count(changes.length, "resource"))} drifted</b>
        <div>− is what was applied, and + is what was found. An apply repairs it.</div>
      </Banner>
    );
  }
  const done = {
    plan: isEmpty(operation) ? "There is nothing to change" : "Planned, and nothing was changed",
    drift: "Nothing has drifted",
    destroy: "Destroyed",
    apply: undefined,
  };
  return (
    <Outcome
      state={state}
      message={message}
      saying={state === "succeeded" ? done[kind] : undefined}
      aside={aside}
    />
  );
}
