import { Action } from "../../components/Action";
import { Field } from "../../components/Fields";
import { Icon } from "../../components/Icon";
import { textOf } from "../../lib/forms";
import { beside, type Project } from "../project/Project";
import type { Problem } from "./picture";

interface FilesProps {
  project: Project;
  shown: string;
  problems: Problem[];
  onShow: (name: string) => void;
}

export function Files({ project, shown, problems, onShow }: FilesProps) {
  const { main, sheets } = project;
  const add = async (form: FormData) => {
    const name = beside(main, textOf(form, "name") ?? "");
    if (!name) throw new Error("Give the file a name.");
    if (sheets.has(name)) throw new Error(`There is a file named ${name} already.`);
    project.add({ name, text: "", isSaved: false });
    onShow(name);
  };
  return (
    <div className="files">
      <nav aria-label="Files">
        {[...new Set([main, ...sheets.keys()])].map((name) => (
          <button
            key={name}
            type="button"
            aria-current={name === shown}
            onClick={() => onShow(name)}
          >
            {problems.some((one) => one.file === name && one.severity === "error") && (
              <span className="bad" role="img" aria-label="Has errors:">
                <Icon name="cross" />
              </span>
            )}
            {name}
            {name === main && sheets.size > 1 && <span className="chip">main</span>}
            {sheets.get(name)?.isSaved || (
              <span role="img" aria-label="not saved" className="dot" />
            )}
          </button>
        ))}
      </nav>
      {shown !== main && (
        <button type="button" className="button small" onClick={() => project.set({ main: shown })}>
          Make it the main file
        </button>
      )}
      <Action
        label="Add a file"
        icon="plus"
        look="small"
        objection={null}
        question="Add a file"
        run={add}
      >
        <Field label="Path" name="name" required hint={`From ${main}, like parts/network.yaml.`} />
      </Action>
    </div>
  );
}
