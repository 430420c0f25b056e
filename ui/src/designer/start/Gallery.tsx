import { useState } from "react";
import { Dialog } from "../../components/Dialog";
import { Loaded } from "../../components/Notices";
import { count } from "../../lib/format";
import { ParameterFields, type Values } from "../../pages/stacks/ParameterFields";
import { useCheck } from "../project/checking";
import { sheetsOf } from "../project/Project";
import { begin } from "../project/shelf";
import { type Example, examples } from "./examples";

export function Gallery({ user }: { user: string }) {
  const [all] = useState(examples);
  const [chosen, choose] = useState<Example>();
  return (
    <section className="stack tight" aria-label="Examples">
      <h2>Examples</h2>
      <div className="choices">
        {all.map((one) => (
          <button key={one.name} type="button" className="card choice" onClick={() => choose(one)}>
            <b>{one.name}</b>
            <span className="muted grow">{one.description}</span>
            <span className="chips">
              <span className="chip">{one.syntax}</span>
              <span className="chip">{count(Object.keys(one.template.files).length, "file")}</span>
            </span>
          </button>
        ))}
      </div>
      {chosen && <Filling user={user} example={chosen} onClose={() => choose(undefined)} />}
    </section>
  );
}

function Filling(props: { user: string; example: Example; onClose: () => void }) {
  const { name, description, template } = props.example;
  const [values, setValues] = useState<Values>({});
  const check = useCheck(template);
  const open = () => {
    const contents = { main: template.main, sheets: sheetsOf(template.files), stack: name, values };
    begin(props.user, contents).learn(check.data?.parameters ?? []);
  };
  return (
    <Dialog hasForm label={name} onClose={props.onClose}>
      <form className="stack" noValidate action={open}>
        <div>
          <h2>{name}</h2>
          <p className="muted">{description}</p>
        </div>
        <Loaded from={check}>
          {({ parameters }) => (
            <ParameterFields parameters={parameters ?? []} values={values} onChange={setValues} />
          )}
        </Loaded>
        <footer className="row end">
          <span className="note grow">You can give the values later, too.</span>
          <button type="button" className="button" onClick={props.onClose}>
            Cancel
          </button>
          <button type="submit" className="button primary">
            Open
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
