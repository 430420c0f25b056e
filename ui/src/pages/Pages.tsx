import { Link, Route, Switch } from "wouter";
import { Card, Page } from "../components/Layout";
import { Empty } from "../components/Notices";
import { Audit } from "./access/Audit";
import { Tokens } from "./access/Tokens";
import { Cluster } from "./clusters/Cluster";
import { Clusters } from "./clusters/Clusters";
import { Config } from "./config/Config";
import { Deploy } from "./deploy/Deploy";
import { Event } from "./events/Event";
import { Events } from "./events/Events";
import { Figures } from "./figures/Figures";
import { RunFigures } from "./figures/RunFigures";
import { Freezes } from "./freezes/Freezes";
import { Account } from "./inventory/Account";
import { Accounts } from "./inventory/Accounts";
import { Application } from "./inventory/Application";
import { Applications } from "./inventory/Applications";
import { Changes } from "./inventory/Changes";
import { Freshness } from "./inventory/Freshness";
import { Inventory } from "./inventory/Inventory";
import { Resource } from "./inventory/Resource";
import { later } from "./later";
import { Overview } from "./overview/Overview";
import { Pipeline } from "./pipelines/Pipeline";
import { Pipelines } from "./pipelines/Pipelines";
import { Rollout } from "./rollouts/Rollout";
import { Rollouts } from "./rollouts/Rollouts";
import { Run } from "./runs/Run";
import { Runs } from "./runs/Runs";
import { Service } from "./services/Service";
import { Services } from "./services/Services";
import { Status } from "./status/Status";

const Stacks = later(async () => (await import("./stacks/Stacks")).Stacks);
const Stack = later(async () => (await import("./stacks/Stack")).Stack);
const Operation = later(async () => (await import("./stacks/Operation")).Operation);
const Designer = later(async () => (await import("../designer/Designer")).Designer);

export function Pages() {
  return (
    <Switch>
      <Route path="/" component={Overview} />
      <Route path="/clusters" component={Clusters} />
      <Route path="/clusters/:name">{({ name }) => <Cluster cluster={name} />}</Route>
      <Route path="/services" component={Services} />
      <Route path="/services/:name">{({ name }) => <Service service={name} />}</Route>
      <Route path="/services/:name/deploy">{({ name }) => <Deploy service={name} />}</Route>
      <Route path="/rollouts" component={Rollouts} />
      <Route path={/^\/rollouts\/(?<id>\d+)$/}>{({ id }) => <Rollout id={Number(id)} />}</Route>
      <Route path="/status" component={Status} />
      <Route path="/inventory" component={Inventory} />
      <Route path="/inventory/resource" component={Resource} />
      <Route path="/inventory/applications" component={Applications} />
      <Route path="/inventory/application" component={Application} />
      <Route path="/inventory/accounts" component={Accounts} />
      <Route path="/inventory/accounts/:name">{({ name }) => <Account account={name} />}</Route>
      <Route path="/inventory/changes" component={Changes} />
      <Route path="/inventory/freshness" component={Freshness} />
      <Route path="/freezes" component={Freezes} />
      <Route path="/config" component={Config} />
      <Route path="/audit" component={Audit} />
      <Route path="/tokens" component={Tokens} />
      <Route path="/figures" component={Figures} />
      <Route path="/figures/pipelines" component={RunFigures} />
      <Route path="/pipelines" component={Pipelines} />
      <Route path="/pipelines/:name">{({ name }) => <Pipeline pipeline={name} />}</Route>
      <Route path="/runs" component={Runs} />
      <Route path={/^\/runs\/(?<id>\d+)$/}>{({ id }) => <Run id={Number(id)} />}</Route>
      <Route path="/events" component={Events} />
      <Route path={/^\/events\/(?<id>\d+)$/}>{({ id }) => <Event id={Number(id)} />}</Route>
      <Route path="/designer" component={Designer} />
      <Route path="/stacks" component={Stacks} />
      <Route path="/stacks/:name">{({ name }) => <Stack stack={name} />}</Route>
      <Route path={/^\/stacks\/(?<name>[^/]+)\/operations\/(?<id>\d+)$/}>
        {({ id }) => <Operation id={Number(id)} />}
      </Route>
      <Route>
        <Page title="Not found">
          <Card>
            <Empty title="There is no page at this address">
              Go to the <Link href="/">overview</Link>, or press <kbd>/</kbd> to search.
            </Empty>
          </Card>
        </Page>
      </Route>
    </Switch>
  );
}
