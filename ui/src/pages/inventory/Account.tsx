import { useGet } from "../../api/reading";
import type { Schema } from "../../api/types";
import { Card, Facts, Page } from "../../components/Layout";
import { Banner, Loaded } from "../../components/Notices";
import { Badge } from "../../components/Status";
import { Tabs } from "../../components/Tabs";
import { When } from "../../components/Text";
import { capitalised, count } from "../../lib/format";
import { AccountLink, AccountTable, describe, eventsOf } from "./Accounts";
import { ApplicationTable } from "./Applications";
import { ChangeTable } from "./Changes";
import { Lag } from "./Lag";
import { ResourceSearch } from "./ResourceSearch";
import { Scopes } from "./Scopes";

type Declared = Schema<"AccountView">;

export function Account({ account }: { account: string }) {
  const found = useGet("/accounts/{name}", { path: { name: account } });
  const enabled = found.data?.type === "account" && !found.isOutdated;
  const { data } = useGet("/inventory/freshness", { query: { account } }, { enabled });
  const freshness = enabled ? data?.[0] : undefined;
  return (
    <Page
      title={found.data?.name ?? account}
      trail={[
        ["Inventory", "/inventory"],
        ["Accounts", "/inventory/accounts"],
      ]}
      badge={freshness && <Badge state={freshness.freshness} />}
      about={found.data && (describe(found.data) || `AWS account ${found.data.id}`)}
    >
      <Loaded from={found}>{(one) => <Contents declared={one} freshness={freshness} />}</Loaded>
    </Page>
  );
}

function Contents(props: { declared: Declared; freshness: Schema<"Freshness"> | undefined }) {
  const { declared, freshness } = props;
  const { name, organization, problem } = declared;
  const isStale = freshness?.freshness === "stale";
  return (
    <>
      {freshness?.cause && (
        <Banner tone={isStale ? "warn" : "quiet"} icon={isStale ? "warning" : "info"}>
          <Lag {...freshness} />
        </Banner>
      )}
      {problem && problem !== freshness?.reason && (
        <Banner tone="warn" icon="warning">
          {capitalised(problem)}
        </Banner>
      )}
      <Card>
        <Facts
          of={{
            Organization: organization && <AccountLink name={organization} />,
            Role: <code>{declared.role.replace(/.*?:role\//, "")}</code>,
            Connection: declared.connection,
            Regions: declared.regions.join(", "),
            "Read at least every": declared.max_age,
            "Share of rate limits": `${declared.share}%`,
            "Events by": eventsOf(declared),
            "Last event":
              freshness && (freshness.event_at ? <When at={freshness.event_at} /> : "Never"),
            Inventory: freshness && count(freshness.resources, "resource"),
            "Oldest read": freshness?.observed_at && <When at={freshness.observed_at} />,
            "Read by replica": freshness?.replica && <code>{freshness.replica}</code>,
          }}
        />
      </Card>
      {declared.type === "organization" ? (
        <AccountTable organization={name} />
      ) : (
        <Tabs
          views={{
            scopes: freshness && <Scopes account={name} scopes={freshness.kinds} />,
            resources: <ResourceSearch account={name} />,
            applications: <ApplicationTable account={name} />,
            changes: (
              <Card>
                <ChangeTable account={name} />
              </Card>
            ),
          }}
        />
      )}
    </>
  );
}
