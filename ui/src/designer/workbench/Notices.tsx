import { Banner } from "../../components/Notices";
import { useSettled } from "../../lib/clock";
import type { Project } from "../project/Project";
import type { Sheet } from "../project/Sheet";

interface NoticesProps {
  project: Project;
  sheet: Sheet;
  failure: Error | undefined;
  onDismiss: () => void;
}

export function Notices({ project, sheet, failure, onDismiss }: NoticesProps) {
  const { keeper, main } = project;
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
