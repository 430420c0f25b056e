import { useMutation } from "@tanstack/react-query";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { refresh } from "../api/refreshing";
import { unique } from "../lib/collections";
import { Dialog, InfoDialog } from "./Dialog";
import { Icon, type IconName } from "./Icon";
import { Failure } from "./Notices";

type Objection = string | null | undefined;

interface ActionProps {
  label: string;
  icon?: IconName;
  look?: "primary" | "danger" | "small" | "small danger";
  /** Why the user may not. It is undefined while that is not known. */
  objection: Objection;
  /** Asked first, over the children. */
  question?: string;
  children?: ReactNode;
  run: (form: FormData) => Promise<unknown>;
}

export function Action({ label, icon, look, objection, question, children, run }: ActionProps) {
  const [isAsking, setAsking] = useState(false);
  const doing = useMutation({
    mutationFn: run,
    onSuccess: () => {
      setAsking(false);
      refresh(["fleet", "pipelines", "stacks"]);
    },
  });
  const close = () => {
    setAsking(false);
    doing.reset();
  };
  const submit = (event: SubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    doing.mutate(new FormData(event.currentTarget));
  };
  return (
    <>
      <button
        type="button"
        className={`button ${look ?? ""}`}
        disabled={objection !== null || (doing.isPending && !question)}
        title={objection ?? undefined}
        onClick={() => (question ? setAsking(true) : doing.mutate(new FormData()))}
      >
        {icon && <Icon name={icon} />}
        {label}
      </button>
      {question && isAsking && (
        <Dialog hasForm label={question} onClose={close}>
          <form className="stack" onSubmit={submit}>
            <h2>{question}</h2>
            {children}
            <Failure error={doing.error} />
            <footer className="row end">
              <button type="button" className="button" onClick={close}>
                Cancel
              </button>
              <button
                type="submit"
                className={look?.includes("danger") ? "button primary danger" : "button primary"}
                disabled={doing.isPending}
              >
                {label}
              </button>
            </footer>
          </form>
        </Dialog>
      )}
      {!question && doing.error && (
        <InfoDialog title={`${label} did not go through`} onClose={close}>
          <Failure error={doing.error} />
        </InfoDialog>
      )}
    </>
  );
}

/** Buttons, over the reasons why some are disabled. */
export function Actions(props: { objections: Objection[]; children: ReactNode }) {
  return (
    <div className="actions">
      <div className="row">{props.children}</div>
      {unique(props.objections.filter(Boolean)).map((objection) => (
        <Reason key={objection} objection={objection} />
      ))}
    </div>
  );
}

export function Reason({ objection }: { objection: Objection }) {
  if (!objection) return null;
  return (
    <span className="reason">
      <Icon name="lock" />
      {objection}
    </span>
  );
}
