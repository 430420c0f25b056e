import { useEffect, useEffectEvent, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { Dialog } from "../../components/Dialog";
import { Icon } from "../../components/Icon";
import { Failure } from "../../components/Notices";
import { to } from "../../lib/address";
import { ChangeSet } from "./ChangeSet";
import { useLaunching } from "./launching";
import { Verdict } from "./Verdict";

export function Destroy({
  stack,
  objection,
}: {
  stack: string;
  objection: string | null | undefined;
}) {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <button
        type="button"
        className="button danger"
        disabled={objection !== null}
        title={objection ?? undefined}
        onClick={() => setAsking(true)}
      >
        <Icon name="trash" />
        Destroy
      </button>
      {isAsking && <Question stack={stack} onClose={() => setAsking(false)} />}
    </>
  );
}

function Question({ stack, onClose }: { stack: string; onClose: () => void }) {
  const { operation, error, isBusy, plan, apply } = useLaunching(
    stack,
    { destroy: true },
    { onApplying: (id) => navigate(to.operation(stack, id)) },
  );
  const begin = useEffectEvent(plan);
  useEffect(() => begin(), []);
  return (
    <Dialog label={`Destroy ${stack}?`} onClose={onClose}>
      <h2>Destroy {stack}?</h2>
      <p>Its resources go as listed here, and then the stack. That cannot be undone.</p>
      {operation && !apply && <Verdict of={operation} />}
      {operation ? <ChangeSet of={operation} /> : !error && <div className="skeleton" />}
      <Failure error={error} />
      <footer className="row end">
        <button type="button" className="button" onClick={onClose}>
          Cancel
        </button>
        <button
          type="button"
          className="button primary danger"
          disabled={!apply || isBusy}
          onClick={apply}
        >
          Destroy
        </button>
      </footer>
    </Dialog>
  );
}
