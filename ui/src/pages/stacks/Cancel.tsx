import type { Schema } from "../../api/types";
import { Action } from "../../components/Action";
import { cancel } from "./operations";

interface Props {
  /** Newest first, so that none that is queued begins when the one before it stops. */
  operations: Schema<"OperationSummary">[];
  objection: string | null | undefined;
}

export function Cancel({ operations, objection }: Props) {
  const run = async () => {
    for (const { id } of operations) await cancel(id);
  };
  const names = operations.map(({ kind, id }) => `${kind} #${id}`).join(" and ");
  return (
    <Action
      label="Cancel operation"
      icon="stop"
      look="danger"
      objection={objection}
      question={`Cancel ${names}?`}
      run={run}
    >
      <p>An apply is rolled back. A rollback or a deletion stops where it is.</p>
    </Action>
  );
}
