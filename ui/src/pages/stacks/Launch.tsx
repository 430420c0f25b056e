import "../../styles/stacks.css";
import { type SubmitEvent, useEffect, useEffectEvent, useState } from "react";
import { useGet } from "../../api/reading";
import type { Schema } from "../../api/types";
import { Reason } from "../../components/Action";
import { Field } from "../../components/Fields";
import { Icon } from "../../components/Icon";
import { Banner, Failure } from "../../components/Notices";
import { useSettled } from "../../lib/clock";
import { Course } from "./Course";
import { useLaunching } from "./launching";
import { type Chosen, Doubts, MoreOptions, Owner, USUAL } from "./Options";
import { changesThings } from "./operations";
import { ParameterFields, type Values } from "./ParameterFields";
import { standingsIn } from "./standings";

export type States = Record<string, { state: string; note?: string; type: string }>;

interface Props {
  template: Schema<"TemplateFiles">;
  parameters: Schema<"TemplateParameter">[];
  stack: string;
  values: Values;
  onChange: (given: { stack: string; values: Values }) => void;
  /** Why it cannot be planned now, if it cannot. */
  objection: string | null;
  /** What is wrong with each parameter's value. */
  faults: Map<string, string>;
  onApply: (operation: number) => void;
  onStates: (states: States) => void;
}

const NAME = "^[A-Za-z0-9][A-Za-z0-9_.\\-]{0,62}$";

/** The stack of that name, an operation that is changing it, and why the user may not change or make it. */
function useTarget(name: string) {
  const stack = useSettled(name, 200);
  const options = { enabled: new RegExp(NAME).test(stack), isAside: true };
  const found = useGet("/stacks/{stack}", { path: { stack } }, options);
  const objections = useGet("/stacks/{stack}/objections", { path: { stack } }, options);
  const recent = useGet("/stack-operations", { query: { stack, limit: 20 } }, options).data;
  const open = recent?.findLast((one) => one.stack === name && changesThings(one) && !one.ended_at);
  // It stays when it has ended, so that its outcome is seen.
  const [running, setRunning] = useState(open);
  if (open && open.id !== running?.id) setRunning(open);
  return {
    running: running?.stack === name ? running.id : undefined,
    existing: !found.error && found.data?.name === name ? found.data : undefined,
    forbidden:
      stack === name && options.enabled && !objections.isOutdated ? objections.data?.change : null,
  };
}

function requestOf({ template, parameters, values }: Props, chosen: Chosen) {
  const { team, connections, rollback, forget } = chosen;
  const given = Object.entries(values).filter(([name]) =>
    parameters.some((one) => one.name === name),
  );
  const imports = Object.entries(chosen.imports).filter(
    ([name, id]) => id && !forget.includes(name),
  );
  return {
    template,
    parameters: Object.fromEntries(given),
    owners: team ? [team.replace(/^(team:)?/, "team:")] : null,
    connections: connections.length ? connections : null,
    imports: Object.fromEntries(imports),
    forget,
    rollback,
  };
}

export function Launch(props: Props) {
  const { parameters, stack, values, onChange, onStates } = props;
  const [chosen, setChosen] = useState(USUAL);
  const { existing, running, forbidden } = useTarget(stack);
  const launching = useLaunching(stack, requestOf(props, chosen), {
    running,
    onApplying: props.onApply,
  });
  const { operation, isBusy, isOutdated } = launching;
  const objection = props.objection ?? forbidden;
  const options = { chosen, onChange: setChosen };

  const shown = isOutdated && operation?.ended_at ? undefined : operation;
  const report = useEffectEvent(onStates);
  useEffect(() => {
    report(Object.fromEntries((shown ? standingsIn(shown) : []).map((one) => [one.name, one])));
  }, [shown]);
  useEffect(() => () => report({}), []);

  // An answer is for one doubt. Given again, it would forget what has been made since.
  const doubts = existing?.resources.filter(({ state }) => state === "uncertain") ?? [];
  const isAnswered = (name: string) => !doubts.some((doubt) => doubt.name === name);
  if ([...chosen.forget, ...Object.keys(chosen.imports)].some(isAnswered))
    setChosen({ ...chosen, imports: {}, forget: [] });

  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    if (!objection && !isBusy) launching.plan();
  };
  return (
    <div className="stack launch">
      <form className="stack" onSubmit={submit}>
        <div className="pairs">
          <Field
            label="Stack name"
            hint={
              existing
                ? "This stack exists. A blank field keeps what it was given before."
                : "Letters, digits, dots, dashes and underscores."
            }
            required
            pattern={NAME}
            spellCheck={false}
            value={stack}
            onChange={({ target }) => onChange({ stack: target.value, values })}
          />
          {(!existing || chosen.team) && <Owner {...options} />}
        </div>
        <ParameterFields
          parameters={parameters}
          values={values}
          faults={props.faults}
          kept={existing?.parameters}
          onChange={(values) => onChange({ stack, values })}
        />
        <Doubts about={doubts} {...options} />
        <MoreOptions refusal={operation?.message ?? ""} {...options} />
        <div className="row">
          <button
            type="submit"
            className={launching.apply ? "button" : "button primary"}
            disabled={!!objection}
            // It keeps the focus meanwhile, so that Apply is the next stop.
            aria-disabled={isBusy}
          >
            <Icon name="search" />
            Plan
          </button>
          <Reason objection={objection} />
        </div>
      </form>
      <Failure error={launching.error} />
      {launching.hasLostPlan && (
        <Banner tone="quiet" icon="info" role="status">
          The template or its values have changed since the plan. Plan again.
        </Banner>
      )}
      <Course launching={launching} />
    </div>
  );
}
