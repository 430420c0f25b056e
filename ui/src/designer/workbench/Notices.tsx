import { Link } from "wouter";
import { useGet } from "../../api/reading";
import { Banner } from "../../components/Notices";
import { address, to } from "../../lib/address";
import { useSettled } from "../../lib/clock";
import type { Project } from "../project/Project";
import type { Sheet } from "../project/Sheet";

interface NoticesProps {
  project: Project;
  sheet: Sheet;
  failure: Error | undefined;
  onDismiss: () => void;
}

/** The stack's latest operation, unless the draft knows of it. */
function useNews({ stack, origin }: Project) {
  const enabled = origin?.stack === stack;
  const { data, error } = useGet(
    "/stacks/{stack}",
    { path: { stack } },
    { enabled, isAside: true },
  );
  const latest = enabled && !error && data?.name === stack ? data.operation_id : undefined;
  return latest && !origin?.operations.includes(latest) ? latest : undefined;
}

export function Notices({ project, sheet, failure, onDismiss }: NoticesProps) {
  const { keeper, main, stack } = project;
  const news = useNews(project);
  const { isBroken } = sheet.reading;
  // Most lines do not parse while they are half typed.
  const isLasting = useSettled(isBroken, 1000);
  const dismiss = (run: () => void) => (
    <button type="button" className="button small" onClick={run}>
      Dismiss
    </button>
  );
  const forgetCopy = () => {
    keeper.isCopy = false;
    project.changed(false);
  };
  return (
    <div className="workbench-notices">
      {keeper.failure && (
        <Banner tone="bad" icon="warning" role="alert">
          No draft is being kept: {keeper.failure}. Save your work, or discard other drafts.
        </Banner>
      )}
      {news && (
        <Banner
          tone="warn"
          icon="warning"
          role="status"
          aside={dismiss(() => project.acknowledge(news))}
        >
          {stack} has changed since this draft began, in{" "}
          <Link href={to.operation(stack, news)}>operation #{news}</Link>. Applying the draft may
          undo that. <Link href={address("/designer", { stack })}>Open its current template</Link>
        </Banner>
      )}
      {keeper.isCopy && (
        <Banner tone="quiet" icon="info" role="status" aside={dismiss(forgetCopy)}>
          Another tab has changed this draft, so yours goes on as a copy.
        </Banner>
      )}
      {!(sheet.name in project.templateFrom(main).files) && (
        <Banner tone="quiet" icon="info">
          {main} does not use this file, so it is neither checked nor launched.
        </Banner>
      )}
      {isBroken && isLasting && (
        <Banner tone="warn" icon="warning" role="status">
          The text does not parse. The canvas and the form are frozen until it does.
        </Banner>
      )}
      {failure && (
        <Banner tone="bad" icon="warning" role="alert" aside={dismiss(onDismiss)}>
          {failure.message}
        </Banner>
      )}
    </div>
  );
}
