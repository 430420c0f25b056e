import { Link } from "wouter";
import { useList } from "../../api/reading";
import type { Schema } from "../../api/types";
import {
  ChoiceFilter,
  Filters,
  KindFilter,
  SearchFilter,
  TextFilter,
} from "../../components/Filters";
import { Card } from "../../components/Layout";
import { Empty } from "../../components/Notices";
import { Badge } from "../../components/Status";
import { PagedTable } from "../../components/Table";
import { None, Noted, ServiceLink } from "../../components/Text";
import { address, to, useChoice, useParams } from "../../lib/address";
import { Gaps } from "./Gaps";
import { ImageUses } from "./ImageUses";
import { ApplicationLink, Location, PlaceFilters } from "./Location";
import { Observed } from "./Observed";

type Resource = Schema<"Resource">;

const STATES = ["healthy", "progressing", "failed"] as const;

export const Images = ({ images }: { images: string[] }) =>
  [...new Set(images)].map((image) => (
    <Link key={image} className="image" href={address("/inventory", { image })}>
      {image}
    </Link>
  ));

export const Health = ({ state, ready }: Resource) =>
  state ? (
    <span className="nowrap">
      <Badge state={state} /> <span className="note">{ready}</span>
    </span>
  ) : (
    <None />
  );

type Linked = Parameters<typeof to.resource>[0] & Partial<Pick<Resource, "labels" | "details">>;

/** AWS names many things by an id, which says less than their Name tag. */
export function titleOf({ name, account, labels, details }: Linked) {
  return (account && (labels?.Name || details?.name)) || name;
}

export function ResourceLink({ of }: { of: Linked }) {
  const title = titleOf(of);
  const what = title === of.name ? of.kind : `${of.kind} ${of.name}`;
  return (
    <Noted note={of.namespace ? `${what} in ${of.namespace}` : what}>
      <Link className="name" href={to.resource(of)}>
        {title}
      </Link>
    </Noted>
  );
}

/** In a cluster it is one of our services. In an account it is whatever the tags say. */
export const Owner = ({ service, account }: Resource) =>
  account ? <ApplicationLink name={service} /> : <ServiceLink name={service} />;

export function ResourceSearch(fixed: { cluster?: string; account?: string }) {
  const { text, kind, namespace, region, image, cluster, account } = useParams();
  const state = useChoice("state", STATES);
  const query = { text, kind, namespace, region, image, state, cluster, account, ...fixed };
  const resources = useList("/inventory/resources", { query });
  const isEverywhere = !(fixed.cluster || fixed.account);
  return (
    <Card>
      <Filters>
        <SearchFilter name="text" label="Search resources" hint="Words, or key=value" />
        <KindFilter />
        <TextFilter name="image" label="Image" />
        <ChoiceFilter name="state" label="Health" choices={STATES} />
        {isEverywhere && <span className="break" />}
        <PlaceFilters {...fixed} />
      </Filters>
      {!(query.cluster || fixed.account) && <Gaps account={account} />}
      {image && isEverywhere && <ImageUses image={image} />}
      <PagedTable
        from={resources}
        keyOf={to.resource}
        columns={{
          Resource: (resource) => <ResourceLink of={resource} />,
          Where: isEverywhere && ((resource) => <Location of={resource} />),
          Health: (resource) => <Health {...resource} />,
          Observed: (resource) => <Observed {...resource} />,
          Images: ({ images }) => (images.length ? <Images images={images} /> : <None />),
          [fixed.cluster ? "Service" : "Application"]: (resource: Resource) =>
            resource.service ? <Owner {...resource} /> : <None />,
        }}
        empty={
          <Empty title="No resource found">
            Try fewer words or filters, or see whether the inventory is{" "}
            <Link href="/inventory/freshness">fresh</Link>.
          </Empty>
        }
      />
    </Card>
  );
}
