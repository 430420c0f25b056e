import { useMutation } from "@tanstack/react-query";
import { api, bodyOf } from "../../api/client";
import type { Schema } from "../../api/types";
import { Actions } from "../../components/Action";
import { Icon } from "../../components/Icon";
import { Card, Facts } from "../../components/Layout";
import { Empty, Failure } from "../../components/Notices";
import { plain } from "../../lib/format";

export function OutputList({ outputs }: { outputs: Record<string, unknown> }) {
  const shown = Object.entries(outputs).map(([name, value]) => [
    name,
    <code key={name} className="value">
      {plain(value)}
    </code>,
  ]);
  return shown.length > 0 && <Facts of={Object.fromEntries(shown)} />;
}

export function Outputs({ stack }: { stack: Schema<"StackView"> }) {
  const { name, outputs, parameters } = stack;
  const revealing = useMutation({
    mutationFn: () =>
      bodyOf(api.POST("/stacks/{stack}/reveal", { params: { path: { stack: name } } })),
  });
  const objection = parameters ? null : "Only its owners may see secret outputs.";
  const reveal = JSON.stringify(outputs).includes("(hidden)") && (
    <Actions objections={[objection]}>
      {!objection && <span className="note">Revealing goes on record.</span>}
      <button
        type="button"
        className="button small"
        disabled={!!objection}
        onClick={() => (revealing.data ? revealing.reset() : revealing.mutate())}
      >
        <Icon name="key" />
        {revealing.data ? "Hide secrets" : "Reveal secrets"}
      </button>
    </Actions>
  );
  return (
    <>
      <Card title="Outputs" aside={reveal}>
        <Failure error={revealing.error} />
        <OutputList outputs={revealing.data ?? outputs} />
        {!Object.keys(outputs).length && <Empty icon="stack" title="It has no outputs" />}
      </Card>
      {Object.keys(parameters ?? {}).length > 0 && (
        <Card title="Parameters">
          <OutputList outputs={parameters ?? {}} />
        </Card>
      )}
    </>
  );
}
