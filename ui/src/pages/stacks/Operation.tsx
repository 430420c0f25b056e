import { useMemo } from "react";
import { useGet } from "../../api/reading";
import { Actions } from "../../components/Action";
import { Card, Page } from "../../components/Layout";
import { Loaded } from "../../components/Notices";
import { Badge } from "../../components/Status";
import { Tabs } from "../../components/Tabs";
import { Elapsed, When } from "../../components/Text";
import { address, to } from "../../lib/address";
import { capitalised } from "../../lib/format";
import { Cancel } from "./Cancel";
import { ChangeSet } from "./ChangeSet";
import { EventTable } from "./Events";
import { changesThings, type Followed, useFollowed } from "./operations";
import { ResourceGraph } from "./ResourceGraph";
import { standingsIn } from "./standings";
import { isEmpty, Verdict } from "./Verdict";

export function Operation({ id }: { id: number }) {
  const answer = useFollowed(id);
  const found = answer.data;
  const trail: [string, string][] = [["Stacks", "/stacks"]];
  if (found) trail.push([found.stack, address(to.stack(found.stack), { tab: "history" })]);
  return (
    <Page
      title={`${capitalised(found?.kind ?? "operation")} #${id}`}
      trail={trail}
      badge={found && <Badge state={found.state} />}
      about={found && <Origin {...found} />}
      actions={found && !found.ended_at && <Steering operation={found} />}
    >
      <Loaded from={answer}>
        {(operation) => {
          const changes = <Changes operation={operation} />;
          const events = <EventTable entries={operation.entries} />;
          return (
            <>
              <Verdict of={operation} />
              {!isEmpty(operation) &&
                (changesThings(operation) ? <Tabs views={{ changes, events }} /> : changes)}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Origin({ actor, created_at, ended_at }: Followed) {
  return (
    <span className="counts">
      <span>
        Asked for <When at={created_at} /> by {actor}
      </span>
      <span>
        {ended_at ? "Took" : "Running for"} <Elapsed of={{ started_at: created_at, ended_at }} />
      </span>
    </span>
  );
}

function Steering({ operation }: { operation: Followed }) {
  const path = { stack: operation.stack };
  const objection = useGet("/stacks/{stack}/objections", { path }).data?.change;
  return (
    <Actions objections={[objection]}>
      <Cancel operations={[operation]} objection={objection} />
    </Actions>
  );
}

function Changes({ operation }: { operation: Followed }) {
  const standings = useMemo(() => standingsIn(operation), [operation]);
  const beside = (selected: string | undefined) => (
    <Card>
      <div className="stack">
        <ChangeSet of={operation} only={selected} />
      </div>
    </Card>
  );
  if (!standings.length) return beside(undefined);
  return <ResourceGraph stack={operation.stack} standings={standings} beside={beside} />;
}
