import { useRef } from "react";
import { Icon } from "../../components/Icon";
import { type Chosen, chosenIn, pickers } from "../project/opening";

interface OpenerProps {
  kind: keyof typeof pickers;
  onChoose: (chosen: Promise<Chosen[]>) => void;
}

export function Opener({ kind, onChoose }: OpenerProps) {
  const input = useRef<HTMLInputElement>(null);
  const pick = () => {
    const picking = pickers[kind]();
    if (picking) onChoose(picking);
    else input.current?.click();
  };
  return (
    <>
      <button type="button" className="button" onClick={pick}>
        <Icon name={kind === "folder" ? "folder" : "file"} />
        {kind === "folder" ? "Open a folder" : "Open files"}
      </button>
      <input
        ref={input}
        type="file"
        name={kind}
        hidden
        multiple
        {...(kind === "folder" && { webkitdirectory: "" })}
        onChange={({ target }) => {
          onChoose(Promise.resolve(chosenIn(target)));
          target.value = "";
        }}
      />
    </>
  );
}
