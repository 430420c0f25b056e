import { Icon } from "../../components/Icon";
import { plain, splitAtCode } from "../editor/prose";
import type { Field } from "../model";
import type { Placed } from "./problems";
import { factsOf } from "./values";

const BRIEF = 110;
const REPLACES = {
  always: ["bad", "replaces", "A change replaces the resource"],
  maybe: ["warn", "may replace", "A change may replace the resource"],
  unknown: ["quiet", "plan decides", "Only a plan can tell whether a change replaces the resource"],
} as const;

export function Marks({ field: { required, replaces = "never" } }: { field: Field }) {
  const [tone, word, title] = replaces === "never" ? [] : REPLACES[replaces];
  return (
    <>
      {required && <span className="mark active">required</span>}
      {word && (
        <span className={`mark ${tone}`} title={title}>
          {word}
        </span>
      )}
    </>
  );
}

const withCode = (text: string) =>
  [...splitAtCode(text).entries()].map(([at, part]) =>
    at % 2 ? <code key={at}>{part}</code> : part,
  );

/** A long description is cut short, and opens. */
export function About({ field }: { field: Field }) {
  const text = plain(field.description ?? "");
  const facts = factsOf(field).join(" · ");
  const pattern = field.bounds?.pattern;
  const lead = text.length > BRIEF ? `${text.slice(0, BRIEF).replace(/\s+\S*$/, "")} …` : text;
  return (
    <>
      {facts && <p className="note facts-line">{facts}</p>}
      {lead === text && !pattern ? (
        text && <p className="note">{withCode(text)}</p>
      ) : (
        <details className="note about">
          <summary>{withCode(lead || "It must match a pattern.")}</summary>
          {lead !== text && <p>… {withCode(text.slice(lead.length - 1))}</p>}
          {pattern !== undefined && (
            <p>
              Pattern: <code>{`${pattern}`}</code>
            </p>
          )}
        </details>
      )}
    </>
  );
}

export function Faults({ problems, refusal }: { problems: Placed[]; refusal?: string }) {
  return (
    <>
      {refusal && (
        <p className="fault bad" role="alert">
          <Icon name="cross" /> {refusal}
        </p>
      )}
      {[...new Map(problems.map((one) => [one.message, one.severity]))].map(
        ([message, severity]) => (
          <p key={message} className={`fault ${severity === "error" ? "bad" : "warn"}`}>
            <Icon name="warning" /> {message}
          </p>
        ),
      )}
    </>
  );
}
