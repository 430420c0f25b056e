import { useMemo } from "react";
import type { Schema } from "../../api/types";
import { Action } from "../../components/Action";
import { Card } from "../../components/Layout";
import { Empty, Failure } from "../../components/Notices";
import { When } from "../../components/Text";
import { ChangeSet } from "./ChangeSet";
import { start, useFollowed } from "./operations";
import { ResourceGraph } from "./ResourceGraph";
import { standingsOf } from "./standings";
import { Verdict } from "./Verdict";

interface Props {
  stack: Schema<"StackView">;
  recent: Schema<"OperationSummary">[];
  objection: string | null | undefined;
}

export function Drift({ stack, recent, objection }: Props) {
  // An apply repairs drift, so what was found before it no longer holds.
  const latest = recent.find(({ id, kind }) => kind === "drift" && id > stack.operation_id);
  const { data: check, error } = useFollowed(latest?.id);
  const standings = useMemo(() => {
    const found = new Map(check?.changes?.map(({ name, action }) => [name, action]));
    const usual = check?.state === "succeeded" ? "in_sync" : "unchecked";
    return standingsOf(stack.resources).map((one) => ({
      ...one,
      state: found.get(one.name) ?? usual,
      note: "",
    }));
  }, [stack.resources, check]);
  const run = (
    <Action
      label="Check for drift"
      icon="turning"
      look="small"
      objection={objection}
      run={() => start(stack.name, { kind: "drift" })}
    />
  );
  const beside = (selected: string | undefined) => (
    <Card title="Drift" aside={run}>
      <div className="stack">
        <Failure error={error} />
        {!latest && (
          <Empty title="Not checked since the last change">
            A check reads each resource, and changes nothing.
          </Empty>
        )}
        {check && (
          <>
            <Verdict of={check} />
            <ChangeSet of={check} only={selected} />
            <span className="note">
              Checked <When at={check.created_at} /> by {check.actor}
            </span>
          </>
        )}
      </div>
    </Card>
  );
  return <ResourceGraph stack={stack.name} standings={standings} beside={beside} />;
}
