import { useMutation } from "@tanstack/react-query";
import { InfoDialog } from "../components/Dialog";
import { Icon, type IconName } from "../components/Icon";
import { Failure } from "../components/Notices";
import { StateCounts } from "../components/Status";
import { tally } from "../lib/collections";
import { download } from "../lib/download";
import { count } from "../lib/format";
import type { Controls } from "./controls";
import { captionOf } from "./marks";
import { labelOf } from "./wires";

interface ToolProps {
  icon: IconName;
  label: string;
  /** What stands beside the icon. */
  text?: string;
  disabled?: boolean;
  onClick: () => void;
}

function Tool({ icon, label, text, ...button }: ToolProps) {
  return (
    <button type="button" className="canvas-tool" aria-label={label} title={label} {...button}>
      <Icon name={icon} />
      {text && <span>{text}</span>}
    </button>
  );
}

export function Toolbar({ title, controls }: { title: string; controls: Controls }) {
  const { placed, wires, camera, ask } = controls;
  const disabled = !placed.length;
  const exporting = useMutation({
    async mutationFn(format: "svg" | "png") {
      const { pictureAs } = await import("./exporting");
      download(`${title}.${format}`, await pictureAs(format, title, placed, wires));
    },
  });
  return (
    <div className="canvas-bar">
      <Tool
        icon="search"
        label="Find a resource"
        text="Find"
        disabled={disabled}
        onClick={() => ask("find")}
      />
      <Tool
        icon="pipeline"
        label="Arrange automatically"
        text="Arrange"
        disabled={disabled}
        onClick={controls.arrange}
      />
      <Tool icon="minus" label="Zoom out" onClick={camera.zoomOut} />
      <Tool icon="plus" label="Zoom in" onClick={camera.zoomIn} />
      <Tool icon="fit" label="Zoom to fit" onClick={camera.fit} />
      <span className="grow" />
      {(["svg", "png"] as const).map((format) => (
        <Tool
          key={format}
          icon="download"
          label={`Export as ${format.toUpperCase()}`}
          text={format.toUpperCase()}
          disabled={disabled}
          onClick={() => exporting.mutate(format)}
        />
      ))}
      <Tool icon="keyboard" label="Keys on the canvas" onClick={() => ask("keys")} />
      {exporting.error && (
        <InfoDialog title="The picture was not exported" onClose={exporting.reset}>
          <Failure error={exporting.error} />
        </InfoDialog>
      )}
    </div>
  );
}

/** What is selected and what can be done with it, or else a key to the picture. */
export function Footer({ controls, refocus }: { controls: Controls; refocus: () => void }) {
  const { box, wire, editing, itsLines, ask } = controls;
  const about = box ? [box.type, captionOf(box), box.note] : itsLines.map(labelOf);
  const details = about.filter(Boolean).join(" · ");
  const remove = () => {
    refocus();
    controls.remove();
  };
  return (
    <div className="canvas-bar foot">
      <span className="selection" aria-live="polite" title={details}>
        {(box || wire) && (
          <>
            <b>{box?.name ?? `${wire?.from} → ${wire?.to}`}</b> {details}
          </>
        )}
      </span>
      {!box && !wire && <Legend controls={controls} />}
      {box?.opens && (
        <Tool
          icon="external"
          label="Open the nested stack"
          text="Open"
          onClick={() => controls.open(box)}
        />
      )}
      {editing && box && (
        <Tool icon="link" label="Connect to…" text="Connect" onClick={() => ask("connect")} />
      )}
      {editing && box && itsLines.length > 0 && (
        <Tool icon="unlink" label="Remove a line…" onClick={() => ask("disconnect")} />
      )}
      {editing && (box || wire) && (
        <Tool
          icon="trash"
          label={box ? "Delete the resource" : "Delete the line"}
          onClick={remove}
        />
      )}
    </div>
  );
}

function Legend({ controls: { placed, wires } }: { controls: Controls }) {
  const stated = placed.filter(({ state }) => state);
  const kinds = (["reference", "dependency"] as const).filter((kind) =>
    wires.some((wire) => wire.kind === kind),
  );
  return (
    <>
      {stated.length ? (
        <StateCounts counts={tally(stated, ({ state }) => state ?? "")} />
      ) : (
        placed.length > 0 && count(placed.length, "resource")
      )}
      <span className="grow" />
      {kinds.map((kind) => (
        <span key={kind} className={`wire-key ${kind}`}>
          {kind}
        </span>
      ))}
    </>
  );
}
