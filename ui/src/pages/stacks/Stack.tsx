import { useMemo } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { Refusal } from "../../api/client";
import { useGet } from "../../api/reading";
import type { Schema } from "../../api/types";
import { Action, Actions } from "../../components/Action";
import { Page } from "../../components/Layout";
import { Failure, Loaded } from "../../components/Notices";
import { Badge } from "../../components/Status";
import { Tabs } from "../../components/Tabs";
import { When } from "../../components/Text";
import { address, to } from "../../lib/address";
import { Cancel } from "./Cancel";
import { Destroy } from "./Destroy";
import { Drift } from "./Drift";
import { Events } from "./Events";
import { History } from "./History";
import { Outputs } from "./Outputs";
import { ResourceGraph } from "./ResourceGraph";
import { Resources, Selection } from "./Resources";
import { standingsOf } from "./standings";
import { Outcome } from "./Verdict";

type View = Schema<"StackView">;

export function Stack({ stack }: { stack: string }) {
  const answer = useGet("/stacks/{stack}", { path: { stack } });
  const objection = useGet("/stacks/{stack}/objections", { path: { stack } }).data?.change;
  const recent = useGet("/stack-operations", { query: { stack, limit: 200 } }).data ?? [];
  const isGone = answer.error instanceof Refusal && answer.error.status === 404;
  const found = isGone ? undefined : answer.data;
  const open = recent.filter(({ ended_at }) => !ended_at);
  const actions = (
    <Actions objections={[objection]}>
      {open.length > 0 && <Cancel operations={open} objection={objection} />}
      <Action
        label="Edit in the designer"
        icon="pencil"
        objection={objection}
        run={async () => navigate(address("/designer", { stack }))}
      />
      <Destroy stack={stack} objection={objection} />
    </Actions>
  );
  return (
    <Page
      title={stack}
      trail={[["Stacks", "/stacks"]]}
      badge={found && <Badge state={found.state} />}
      about={found && <Origin {...found} />}
      actions={found && actions}
    >
      {isGone ? (
        <>
          <Failure error={answer.error} />
          {recent.length > 0 && <History stack={stack} />}
        </>
      ) : (
        <Loaded from={answer}>
          {(view) => (
            <>
              {view.message && <Outcome state={view.state} message={view.message} />}
              <Tabs
                views={{
                  graph: <Graph {...view} />,
                  resources: <Resources of={view.resources} />,
                  outputs: <Outputs key={view.operation_id} stack={view} />,
                  events: <Events recent={recent} />,
                  drift: <Drift stack={view} recent={recent} objection={objection} />,
                  history: <History stack={stack} />,
                }}
              />
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}

function Origin({ name, owners, updated_at, operation_id }: View) {
  return (
    <span className="counts">
      <span>Owned by {owners.join(", ") || "the administrators"}</span>
      <span>
        Changed <When at={updated_at} />
      </span>
      <Link className="nowrap" href={to.operation(name, operation_id)}>
        Operation #{operation_id}
      </Link>
    </span>
  );
}

function Graph({ name, resources }: View) {
  const standings = useMemo(() => standingsOf(resources), [resources]);
  const beside = (selected: string | undefined) => (
    <Selection of={resources.filter(({ name }) => name === selected)} />
  );
  return <ResourceGraph stack={name} standings={standings} beside={beside} />;
}
