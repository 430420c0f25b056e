import type { ReactNode } from "react";
import { Page } from "../../components/Layout";
import { TabLinks } from "../../components/Tabs";
import { ResourceSearch } from "./ResourceSearch";

const VIEWS = {
  resources: "/inventory",
  applications: "/inventory/applications",
  changes: "/inventory/changes",
  freshness: "/inventory/freshness",
  accounts: "/inventory/accounts",
};

export function InventoryPage(props: { view: keyof typeof VIEWS; children: ReactNode }) {
  return (
    <Page
      title="Inventory"
      about="What is really in clusters and cloud accounts, whoever deployed it."
    >
      <TabLinks links={VIEWS} current={props.view} />
      {props.children}
    </Page>
  );
}

export const Inventory = () => (
  <InventoryPage view="resources">
    <ResourceSearch />
  </InventoryPage>
);
