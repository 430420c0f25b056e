import { useState } from "react";
import { useGet } from "../../api/reading";
import type { Schema } from "../../api/types";
import { Loaded } from "../../components/Notices";
import { When } from "../../components/Text";
import { count, counts, number } from "../../lib/format";
import { Location } from "./Location";

const MOST_IMAGES = 20;
const FIRST_PLACES = 12;

export function ImageUses({ image }: { image: string }) {
  const uses = useGet("/inventory/images", { query: { image } });
  return (
    <section className="inset">
      <h2>Where it runs, in all clusters and accounts</h2>
      <Loaded from={uses}>
        {(found) => (
          <ul className="items">
            {found.slice(0, MOST_IMAGES).map((use) => (
              <Use key={use.image} {...use} />
            ))}
            {found.length > MOST_IMAGES && (
              <li className="muted">
                And {count(found.length - MOST_IMAGES, "rarer image")}. Add a tag to narrow it.
              </li>
            )}
            {!found.length && <li className="muted">Nothing is known to run this image.</li>}
          </ul>
        )}
      </Loaded>
    </section>
  );
}

function Use(use: Schema<"ImageUse">) {
  const { image, workloads, tasks, clusters, accounts, observed_at } = use;
  const [shown, setShown] = useState(FIRST_PLACES);
  const places = [
    ...clusters.map((location) => ({
      location,
      account: null,
      isStale: use.stale.includes(location),
    })),
    ...accounts.map((location) => ({
      location,
      account: location,
      isStale: use.stale_accounts.includes(location),
    })),
  ];
  const stale = use.stale.length + use.stale_accounts.length;
  return (
    <li className="stack tight">
      <div>
        <code className="version">{image}</code> runs on{" "}
        <b>{counts({ cluster: clusters.length, account: accounts.length }, " and ")}</b>, in{" "}
        {counts({ workload: workloads, "ECS task": tasks }, " and ")}.{" "}
        <span className="muted">
          {stale > 0 && `${number(stale)} stale; the oldest was `}
          {stale ? "observed" : "Observed"} <When at={observed_at} />.
        </span>
      </div>
      <div className="counts">
        {places.slice(0, shown).map((place) => (
          <span key={`${place.location} ${place.account}`}>
            <Location of={place} />
            {place.isStale && <span className="note">(stale)</span>}
          </span>
        ))}
        {places.length > shown && (
          <button type="button" className="button small" onClick={() => setShown(shown * 10)}>
            {number(places.length - shown)} more
          </button>
        )}
      </div>
    </li>
  );
}
