import { useEffect, useRef } from "react";
import { Link } from "wouter";
import { Icon } from "../../components/Icon";
import { When } from "../../components/Text";
import { to } from "../../lib/address";
import { Cancel } from "./Cancel";
import { ChangeSet } from "./ChangeSet";
import type { useLaunching } from "./launching";
import { OutputList } from "./Outputs";
import { changesThings } from "./operations";
import { isEmpty, Verdict } from "./Verdict";

/** The plan, and then its apply. */
export function Course({ launching }: { launching: ReturnType<typeof useLaunching> }) {
  const { operation, apply, isBusy, isBegunHere } = launching;
  const section = useRef<HTMLElement>(null);
  const endedPlan = operation?.kind === "plan" && operation.ended_at;
  useEffect(() => {
    if (endedPlan) section.current?.scrollIntoView({ block: "nearest" });
  }, [endedPlan]);
  if (!operation && !isBusy) return null;
  const isApplied = operation?.kind === "apply" && operation.state === "succeeded";
  return (
    <section ref={section} className="stack course" aria-label="Plan and progress" tabIndex={-1}>
      {operation && !isBegunHere && (
        <p className="note">
          {operation.actor} began this {operation.kind} <When at={operation.created_at} />. It may
          not be of the template that is shown.
        </p>
      )}
      {!operation && <div className="skeleton" />}
      {operation && (!apply || isEmpty(operation)) && (
        <Verdict
          of={operation}
          aside={!operation.ended_at && <Cancel operations={[operation]} objection={null} />}
        />
      )}
      {operation && apply && (
        <div className="row spread">
          <h3 aria-live="polite">
            {isEmpty(operation)
              ? "An apply would only save the template"
              : `The plan for ${operation.stack}`}
          </h3>
          <button
            type="button"
            className="button primary"
            disabled={isBusy}
            onClick={() => {
              // The button is about to go.
              section.current?.focus({ preventScroll: true });
              apply();
            }}
          >
            <Icon name="play" />
            Apply
          </button>
        </div>
      )}
      {operation && <ChangeSet key={operation.id} of={operation} />}
      {isApplied && <OutputList outputs={operation.outputs} />}
      {operation && changesThings(operation) && (
        <span className="links">
          {operation.entries.length > 0 && (
            <Link href={to.stack(operation.stack)}>Open the stack</Link>
          )}
          <Link href={to.operation(operation.stack, operation.id)}>Operation #{operation.id}</Link>
        </span>
      )}
    </section>
  );
}
