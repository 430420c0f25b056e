import { Action } from "../../components/Action";
import { Field } from "../../components/Fields";
import { textOf } from "../../lib/forms";
import type { Project } from "../project/Project";
import { baseName, beside, mentions } from "../project/paths";
import type { Sheet } from "../project/Sheet";

interface Props {
  project: Project;
  shown: Sheet;
  onShow: (name: string) => void;
}

const SMALL = { look: "small", objection: null } as const;

/** The name for a new file, whose path is given from another. */
function nameFor({ sheets }: Project, from: string, form: FormData) {
  const path = textOf(form, "name") ?? "";
  if (/^\.*$/.test(baseName(path))) throw new Error("Give the file a name.");
  if (/^[/~]|:\/\//.test(path)) throw new Error(`Give a path from ${from}.`);
  const name = beside(from, path);
  if (sheets.has(name)) throw new Error(`There is a file named ${name} already.`);
  if (name.startsWith("../") && ![...sheets.values()].some((one) => mentions(one, name))) {
    throw new Error(`${name} is outside the template's folder, and no file mentions it.`);
  }
  return name;
}

export function FileActions({ project, shown, onShow }: Props) {
  const { main } = project;
  const add = async (form: FormData) => {
    const name = nameFor(project, main, form);
    project.add({ name, text: "", isSaved: false });
    onShow(name);
  };
  const rename = async (form: FormData) => {
    const name = nameFor(project, shown.name, form);
    project.rename(shown, name);
    onShow(name);
  };
  const remove = async () => {
    project.remove(shown.name);
    onShow(main);
  };
  return (
    <>
      {shown.name !== main && (
        <>
          <button
            type="button"
            className="button small"
            onClick={() => project.makeMain(shown.name)}
          >
            Make it the main file
          </button>
          <Action
            {...SMALL}
            label="Remove the file"
            look="small danger"
            question={`Remove ${shown.name}?`}
            run={remove}
          >
            <p>What you have not saved of it will be lost. Nothing is deleted from your disk.</p>
          </Action>
        </>
      )}
      <Action {...SMALL} label="Rename the file" question={`Rename ${shown.name}`} run={rename}>
        <Field
          label="Path"
          name="name"
          required
          defaultValue={baseName(shown.name)}
          hint="From its own folder. Paths in the texts do not follow, and its undo history is lost."
        />
      </Action>
      <Action {...SMALL} label="Add a file" icon="plus" question="Add a file" run={add}>
        <Field label="Path" name="name" required hint={`From ${main}, like parts/network.yaml.`} />
      </Action>
    </>
  );
}
