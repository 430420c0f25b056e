import "../../styles/stacks.css";
import { useState } from "react";
import type { Schema } from "../../api/types";
import { Difference } from "../../components/Difference";
import { Banner } from "../../components/Notices";
import { Badge, StateBar, StateCounts } from "../../components/Status";
import { lookOf } from "../../components/states";
import { tally } from "../../lib/collections";
import { count, number } from "../../lib/format";
import { PAGE_SIZE } from "../../lib/paging";
import { changesThings, type Followed } from "./operations";
import { type Standing, standingsIn } from "./standings";

type Change = Schema<"ResourceChange">;

const FATES = {
  deleted: "is to be deleted",
  snapshot: "is to be deleted after a snapshot",
  retained: "is to be retained, outside the stack",
};
// What must not be missed comes first in a list that is cut short.
const ORDER = ["bad", "warn", "active", "good", "quiet"];

/** What an operation is to do and, once it is under way, how far each resource has come. */
export function ChangeSet({ of: operation, only }: { of: Followed; only?: string | undefined }) {
  const {
    changes = [],
    unchanged,
    warnings = [],
    output_changes = [],
    stack_changes = [],
  } = operation;
  const [most, setMost] = useState(PAGE_SIZE);
  const standings = standingsIn(operation);
  const isRun = changesThings(operation);
  const rows = changes
    .map((change, index) => ({ change, index, standing: standings[index] as Standing }))
    .filter(({ change }) => !only || `${change.name}/`.startsWith(`${only}/`));
  const rankOf = ({ standing }: (typeof rows)[number]) =>
    ORDER.indexOf(lookOf(standing.state).tone);
  if (rows.length > PAGE_SIZE) rows.sort((a, b) => rankOf(a) - rankOf(b));
  const Summary = isRun ? StateBar : StateCounts;
  return (
    <>
      {warnings.map((warning) => (
        <Banner key={warning} tone="warn" icon="warning">
          {warning}
        </Banner>
      ))}
      {changes.length > 0 && (
        <Summary
          counts={{ ...tally(standings, ({ state }) => state), unchanged: unchanged ?? 0 }}
        />
      )}
      {only && <p className="note">Only {only} is listed, since it is selected.</p>}
      {rows.length > 0 && (
        <ul className="changes" aria-label="Changes">
          {rows.slice(0, most).map(({ change, index, standing }) => (
            <Row key={index} change={change} standing={isRun ? standing : undefined} />
          ))}
        </ul>
      )}
      {rows.length > most && (
        <button type="button" className="button small" onClick={() => setMost(most * 4)}>
          Show more of the {number(rows.length)}
        </button>
      )}
      {!only && <Differences title="Changes of outputs" of={output_changes} isOpen={!isRun} />}
      {!only && (
        <Differences title="Changes of owners and exports" of={stack_changes} isOpen={!isRun} />
      )}
    </>
  );
}

/** Why it is replaced, and what becomes of the thing that leaves. */
function intentOf({ action, fate, replaced_because = [] }: Change) {
  const isObvious = action === "delete" && fate === "deleted";
  const sentences = [
    replaced_because.length > 0 && `A change of ${replaced_because.join(", ")} needs a new one.`,
    fate && !isObvious && `${action === "replace" ? "The old one" : "It"} ${FATES[fate]}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function Row({ change, standing }: { change: Change; standing: Standing | undefined }) {
  const { name, type, action, id, message, changes = [] } = change;
  const [remark, intent] = [standing?.note || message, intentOf(change)];
  return (
    <li>
      <div className="row spread">
        <b>{name}</b>
        <Badge state={standing?.state ?? action} />
      </div>
      <div className="note">{[type, id].filter(Boolean).join(" · ")}</div>
      {remark && <p>{remark}</p>}
      {standing ? (
        <p className="muted">
          Planned: {action}. {intent}
        </p>
      ) : (
        intent && <p>{intent}</p>
      )}
      <Differences
        title={count(changes.length, "value")}
        of={changes}
        isOpen={!standing && action !== "create"}
      />
    </li>
  );
}

function Differences(props: { title: string; of: Schema<"PropertyChange">[]; isOpen: boolean }) {
  if (!props.of.length) return null;
  return (
    <details className="differences" open={props.isOpen}>
      <summary>{props.title}</summary>
      {props.of.map((change) => (
        <Difference key={change.path} {...change} />
      ))}
    </details>
  );
}
