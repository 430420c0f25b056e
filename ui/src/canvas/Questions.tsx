import { Picker } from "../components/Picker";
import type { Controls } from "./controls";
import type { Placed } from "./geometry";
import { Keys } from "./keys";
import { captionOf } from "./marks";
import { labelOf } from "./wires";

const optionOf = (box: Placed) => ({
  key: box.name,
  name: box.name,
  note: [box.type, captionOf(box)].filter(Boolean).join(" · "),
  box,
});

export function Questions({ controls, refocus }: { controls: Controls; refocus: () => void }) {
  const { question, placed, box, editing } = controls;
  const onClose = () => controls.ask(undefined);
  if (question === "keys") return <Keys isEditing={!!editing} onClose={onClose} />;
  if (question === "find") {
    return (
      <Picker
        label="Find a resource"
        options={placed.map(optionOf)}
        onClose={onClose}
        onPick={(found) => {
          refocus();
          controls.select(found.name);
          controls.camera.show(found.box);
        }}
      />
    );
  }
  if (question === "connect" && box) {
    return (
      <Picker
        label={`Connect ${box.name} to what it needs`}
        options={placed.filter((other) => other !== box).map(optionOf)}
        onClose={onClose}
        onPick={({ name }) => editing?.onConnect(box.name, name)}
      />
    );
  }
  if (question !== "disconnect") return null;
  return (
    <Picker
      label="Remove a line"
      options={controls.itsLines.map((line, index) => ({
        key: String(index),
        name: `${line.from} → ${line.to}`,
        note: labelOf(line),
        line,
      }))}
      onClose={onClose}
      onPick={({ line }) => {
        refocus();
        editing?.onDisconnect(line);
      }}
    />
  );
}
