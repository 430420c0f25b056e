import { Dialog } from "../../components/Dialog";
import { Icon } from "../../components/Icon";
import type { Navigation } from "./navigation";

export function Trail({ navigation: { trail, go } }: { navigation: Navigation }) {
  if (!trail.length) return null;
  return (
    <nav className="nesting" aria-label="Nested stacks">
      {trail.map(({ file, resource }, at) => (
        <button
          // biome-ignore lint/suspicious/noArrayIndexKey: a file may nest itself
          key={at}
          type="button"
          className="button small"
          onClick={() => go({ file, trail: trail.slice(0, at), selected: resource })}
        >
          <Icon name="left" />
          Back to {file}
        </button>
      ))}
      <b>{trail.map(({ resource }) => resource).join(" / ")}</b>
    </nav>
  );
}

interface MissingProps {
  file: string;
  onCreate: () => void;
  onClose: () => void;
}

export function MissingFile({ file, onCreate, onClose }: MissingProps) {
  return (
    <Dialog label={`Create ${file}?`} onClose={onClose}>
      <h2>Create {file}?</h2>
      <p>
        This nested stack's file is not open. If it is on your disk, open the whole folder instead.
      </p>
      <footer className="row end">
        <button type="button" className="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" className="button primary" onClick={onCreate}>
          Create
        </button>
      </footer>
    </Dialog>
  );
}
