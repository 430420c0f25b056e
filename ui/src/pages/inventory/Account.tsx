import { useGet } from "../../api/reading";
import type { Schema } from "../../api/types";
import { Card, Facts, Page, Tile } from "../../components/Layout";
import { Banner, Loaded } from "../../components/Notices";
import { Badge } from "../../components/Status";
import { Tabs } from "../../components/Tabs";
import { useClock } from "../../lib/clock";
import { capitalised, count, number, relative } from "../../lib/format";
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
  const { name, problem } = declared;
  const settings = <Settings {...declared} replica={freshness?.replica} />;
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
      {freshness && <Sums {...freshness} maxAge={declared.max_age} />}
      {declared.type === "organization" ? (
        <Tabs views={{ members: <AccountTable organization={name} />, settings }} />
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
            settings,
          }}
        />
      )}
    </>
  );
}

function Sums(sums: Schema<"Freshness"> & { maxAge: string }) {
  const {
    resources,
    scopes = 0,
    stale_scopes = 0,
    observed_at,
    event_at,
    hinted_at,
    maxAge,
  } = sums;
  const oldest = useClock((now) => (observed_at ? relative(observed_at, now) : "–"));
  const heard = useClock((now) => (event_at ? relative(event_at, now) : "never"));
  return (
    <div className="tiles">
      <Tile label="Resources" icon="inventory" value={number(resources)} note="in all regions" />
      <Tile
        label="Stale"
        icon="warning"
        tone={stale_scopes ? "warn" : "quiet"}
        value={number(stale_scopes)}
        note={`of ${count(scopes, "scope")}`}
      />
      <Tile
        label="Oldest read"
        icon="clock"
        value={oldest}
        note={observed_at ? `stale after ${maxAge}` : "some were never read"}
      />
      <Tile
        label="Last change event"
        icon="event"
        value={heard}
        note={hinted_at ? "one awaits its read" : "none awaits a read"}
      />
    </div>
  );
}

function Settings(declared: Declared & { replica: string | null | undefined }) {
  const { organization, replica, queue } = declared;
  return (
    <Card>
      <Facts
        of={{
          Organization: organization && <AccountLink name={organization} />,
          Role: <code>{declared.role}</code>,
          Connection: declared.connection,
          Regions: declared.regions.join(", "),
          Kinds: declared.kinds?.join(", ") ?? "All",
          "Read at least every": declared.max_age,
          "Share of rate limits": `${declared.share}%`,
          "Events by": eventsOf(declared) || "None",
          Queue: queue && <code>{queue}</code>,
          "Read by replica": replica && <code>{replica}</code>,
        }}
      />
    </Card>
  );
}
