import "../../styles/stacks.css";
import { type ReactNode, useMemo, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { Canvas } from "../../canvas/Canvas";
import { Icon } from "../../components/Icon";
import { addressWith, useParams } from "../../lib/address";
import { folded } from "./folding";
import type { Standing } from "./standings";

interface Props {
  stack: string;
  standings: Standing[];
  /** What is shown beside the graph, given the full name of what is selected. */
  beside: (selected: string | undefined) => ReactNode;
}

export function ResourceGraph({ stack, standings, beside }: Props) {
  const { inside } = useParams();
  const prefix = inside ? `${inside}/` : "";
  const [selected, setSelected] = useState<string>();
  const picture = useMemo(() => folded(standings, prefix), [standings, prefix]);
  const trail = [stack, ...(inside?.split("/") ?? [])];
  const name = selected?.startsWith(prefix) ? selected.slice(prefix.length) : undefined;
  return (
    <div className="graph-and-more">
      <div className="card graph-frame">
        {inside && (
          <nav className="trail" aria-label="Nested stacks">
            {trail.slice(0, -1).map((level, depth) => {
              const href = addressWith({ inside: trail.slice(1, depth + 1).join("/") });
              return (
                <Link key={href} href={href}>
                  {level}
                  <Icon name="right" />
                </Link>
              );
            })}
            <b>{trail.at(-1)}</b>
          </nav>
        )}
        <Canvas
          title={trail.join("-")}
          {...picture}
          selected={name}
          onSelect={(name) => setSelected(name && prefix + name)}
          onOpen={(name) => navigate(addressWith({ inside: prefix + name }))}
        />
      </div>
      <div className="stack">{beside(name && prefix + name)}</div>
    </div>
  );
}
