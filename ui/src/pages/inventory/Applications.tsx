import { useList } from "../../api/reading";
import { Filters, SearchFilter } from "../../components/Filters";
import { Card } from "../../components/Layout";
import { Empty } from "../../components/Notices";
import { Badge, StateCounts } from "../../components/Status";
import { PagedTable } from "../../components/Table";
import { None, When } from "../../components/Text";
import { useParams } from "../../lib/address";
import { counts, number } from "../../lib/format";
import { Gaps } from "./Gaps";
import { InventoryPage } from "./Inventory";
import { ApplicationLink, SiteFilters } from "./Location";

export const Applications = () => (
  <InventoryPage view="applications">
    <ApplicationTable />
  </InventoryPage>
);

export function ApplicationTable(fixed: { account?: string }) {
  const { search, cluster, account, region } = useParams();
  const query = { search, cluster, account, region, ...fixed };
  return (
    <Card>
      <Filters>
        <SearchFilter name="search" label="Search applications" />
        {!fixed.account && <SiteFilters />}
      </Filters>
      {!(cluster || fixed.account) && <Gaps account={account} />}
      <PagedTable
        from={useList("/inventory/applications", { query })}
        keyOf={({ name }) => name}
        right={["Server groups"]}
        columns={{
          Application: ({ name }) => <ApplicationLink name={name} />,
          Health: ({ healthy, progressing, failed }) =>
            healthy + progressing + failed ? (
              <StateCounts counts={{ healthy, progressing, failed }} />
            ) : (
              <None />
            ),
          "Runs in": (one) =>
            counts({ account: one.accounts, region: one.regions, cluster: one.clusters }),
          "Oldest observation": ({ stale, observed_at }) => (
            <span className="nowrap">
              <When at={observed_at} /> {stale > 0 && <Badge state="stale" />}
            </span>
          ),
          "Server groups": ({ server_groups }) => number(server_groups),
        }}
        empty={
          <Empty title="No application found">
            Server groups belong to one by their <code>application</code> tag, or by the service
            that deployed them.
          </Empty>
        }
      />
    </Card>
  );
}
