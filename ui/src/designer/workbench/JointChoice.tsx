import { Dialog } from "../../components/Dialog";
import type { Joint } from "../model";
import type { Choosing } from "./actions";

interface JointChoiceProps {
  choosing: Choosing;
  onClose: (chosen?: Joint) => void;
}

export function JointChoice({ choosing: { from, to, joints }, onClose }: JointChoiceProps) {
  const question = `How does ${from} use ${to}?`;
  return (
    <Dialog hasForm label={question} onClose={() => onClose()}>
      <h2>{question}</h2>
      <div className="joints">
        {joints.map((joint) => (
          <button key={joint.label} type="button" className="button" onClick={() => onClose(joint)}>
            <code className="grow">{joint.label}</code>
            <span className="note">{joint.kind === "reference" ? "reference" : "order only"}</span>
          </button>
        ))}
      </div>
      <footer className="row end">
        <button type="button" className="button" onClick={() => onClose()}>
          Cancel
        </button>
      </footer>
    </Dialog>
  );
}
