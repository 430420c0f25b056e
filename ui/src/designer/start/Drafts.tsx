import { useState } from "react";
import { Link } from "wouter";
import { Action } from "../../components/Action";
import { Card } from "../../components/Layout";
import { When } from "../../components/Text";
import { count } from "../../lib/format";
import type { KeptSheet } from "../project/Sheet";
import { addressOf, discard, draftsOf } from "../project/shelf";

const FIRST_SHOWN = 4;

const linesIn = (sheets: KeptSheet[]) =>
  sheets.reduce((lines, { text }) => lines + text.trimEnd().split("\n").length, 0);

export function Drafts({ user }: { user: string }) {
  const [drafts, setDrafts] = useState(() => draftsOf(user));
  const [most, setMost] = useState(FIRST_SHOWN);
  if (!drafts.length) return null;
  return (
    <Card title="Drafts" aside={<span className="note">Kept in this browser only</span>}>
      <ul className="items" aria-label="Drafts">
        {drafts.slice(0, most).map(({ id, main, stack, sheets, at }) => (
          <li key={id} className="row">
            <Link className="name" href={addressOf(id)}>
              {main}
            </Link>
            {stack && <span className="chip">{stack}</span>}
            <span className="note grow">
              {count(linesIn(sheets), "line")} in {count(sheets.length, "file")},{" "}
              {sheets.every((one) => one.isSaved) || "not "}saved, changed <When at={at} />
            </span>
            <Action
              label="Discard"
              look="small danger"
              objection={null}
              question={`Discard the draft of ${main}?`}
              run={async () => {
                discard(user, id);
                setDrafts(draftsOf(user));
              }}
            >
              <p>What you have not saved or applied will be lost.</p>
            </Action>
          </li>
        ))}
      </ul>
      {drafts.length > most && (
        <div className="row">
          <button type="button" className="button small" onClick={() => setMost(Infinity)}>
            Show {count(drafts.length - most, "older draft")}
          </button>
        </div>
      )}
    </Card>
  );
}
