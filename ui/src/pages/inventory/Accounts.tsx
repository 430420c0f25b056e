import { Link } from "wouter";
import { useList } from "../../api/reading";
import type { Schema } from "../../api/types";
import { Filters, SearchFilter } from "../../components/Filters";
import { Card } from "../../components/Layout";
import { Empty } from "../../components/Notices";
import { PagedTable } from "../../components/Table";
import { None, Noted } from "../../components/Text";
import { to, useParams } from "../../lib/address";
import { count, some } from "../../lib/format";
import { InventoryPage } from "./Inventory";

export const Accounts = () => (
  <InventoryPage view="accounts">
    <AccountTable />
  </InventoryPage>
);

export const AccountLink = ({ name }: { name: string }) => (
  <Link className="name" href={to.account(name)}>
    {name}
  </Link>
);

export const describe = ({ type, members }: Schema<"AccountView">) =>
  type === "organization" ? `Organization of ${count(members ?? 0, "account")}` : "";

export const eventsOf = ({ queue, has_webhook }: Schema<"AccountView">) =>
  [queue && "Queue", has_webhook && "Webhook"].filter(Boolean).join(", ");

export function AccountTable({ organization }: { organization?: string }) {
  const { search } = useParams();
  return (
    <Card>
      <Filters>
        <SearchFilter name="search" label="Search accounts" hint="Name or id" />
      </Filters>
      <PagedTable
        from={useList("/accounts", { query: { search, organization } })}
        keyOf={({ type, name }) => `${type} ${name}`}
        columns={{
          Name: (one) => (
            <Noted note={one.members !== null && <span className="nowrap">{describe(one)}</span>}>
              <AccountLink name={one.name} />
            </Noted>
          ),
          Id: ({ id }) => <code>{id}</code>,
          Organization:
            !organization &&
            ((one) => (one.organization ? <AccountLink name={one.organization} /> : <None />)),
          Regions: ({ regions }) => <span className="nowrap">{some(regions, 2)}</span>,
          "Events by": (one) => eventsOf(one) || <None />,
          "Listing or queue problem": ({ problem }) => problem || <None />,
        }}
        empty={
          <Empty icon="cloud" title={search ? "No account found" : "No accounts yet"}>
            {!(search || organization) && (
              <>
                Declare an <code>Account</code> with <code>tradewind apply</code>.
              </>
            )}
          </Empty>
        }
      />
    </Card>
  );
}
