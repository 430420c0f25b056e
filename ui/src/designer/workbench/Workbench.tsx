import { useEffect, useMemo, useState, useSyncExternalStore } from "react";
import { flushSync } from "react-dom";
import { navigate } from "wouter/use-browser-location";
import { Launch, type States } from "../../pages/stacks/Launch";
import { Palette } from "../palette/Palette";
import { useCheck } from "../project/checking";
import type { Project } from "../project/Project";
import { addressOf } from "../project/shelf";
import { useTypes } from "../types";
import { actionsOn, type Choosing } from "./actions";
import { Drawing } from "./Drawing";
import { Files } from "./Files";
import { JointChoice } from "./JointChoice";
import { launchOf } from "./launching";
import { Trail } from "./Nesting";
import { Notices } from "./Notices";
import { useNavigation } from "./navigation";
import { Problems } from "./Problems";
import { Split } from "./Split";
import { statesWithin } from "./states";
import { Toolbar } from "./Toolbar";
import { Writing } from "./Writing";

export function Workbench({ project }: { project: Project }) {
  useSyncExternalStore(project.subscribe, () => project.version);
  const navigation = useNavigation(project);
  const { sheet, trail, select, go } = navigation;
  const template = project.templateFrom(project.main);
  const check = useProjectCheck(project);
  const { outline } = sheet.reading;
  const types = useTypes(project.templateFrom(sheet.name), outline?.syntax ?? "cloudformation");

  const [failure, explain] = useState<Error>();
  const [choosing, offer] = useState<Choosing>();
  const actions = useMemo(
    () => actionsOn({ sheet, types, select, offer, explain }),
    [sheet, types, select],
  );

  // Undefined until it is first opened. From then on it stays, to follow an apply.
  const [isLaunching, setLaunching] = useState<boolean>();
  const [states, setStates] = useState<States>({});
  const isOfStack = isLaunching && (trail[0]?.file ?? sheet.name) === project.main;
  const shownStates = useMemo(
    () => (isOfStack ? statesWithin(states, trail) : {}),
    [isOfStack, states, trail],
  );

  const { main, keeper } = project;
  useEffect(() => {
    document.title = `${main} · Designer · Tradewind`;
    navigate(addressOf(keeper.id), { replace: true });
  }, [main, keeper.id]);

  const onJump = (file: string, line: number) => {
    flushSync(() => {
      setLaunching((is) => is && false);
      navigation.jump(file, line);
    });
    const text = document.querySelector(".editor-text")?.shadowRoot;
    text?.querySelector<HTMLElement>("[role=textbox]")?.focus();
  };
  const left = (
    <>
      <Trail navigation={navigation} />
      <Drawing key={sheet.name} {...{ project, navigation, check, actions }} states={shownStates} />
      <Notices {...{ project, sheet, failure }} onDismiss={() => explain(undefined)} />
      <Problems check={check} onJump={onJump} />
    </>
  );
  const right = (
    <>
      <div className="writing" hidden={isLaunching}>
        <Writing {...{ navigation, check, types, actions }} />
      </div>
      {isLaunching !== undefined && (
        <section className="launch-pane" aria-label="Launch" hidden={!isLaunching}>
          <Launch
            template={template}
            {...launchOf(project, check)}
            stack={project.stack}
            values={project.values}
            onChange={project.set}
            onApply={project.acknowledge}
            onStates={setStates}
          />
        </section>
      )}
    </>
  );
  return (
    <div className="workbench">
      <Toolbar {...{ project, sheet }} isLaunching={!!isLaunching} onLaunch={setLaunching} />
      <Palette types={types} onAdd={actions.add} />
      <Files
        project={project}
        shown={sheet}
        problems={check.data?.problems ?? []}
        onShow={(file) => go({ file, trail: [] })}
      />
      <Split
        label="Width of the canvas"
        direction="across"
        share={56}
        first={left}
        second={right}
      />
      {choosing && (
        <JointChoice
          choosing={choosing}
          onClose={(joint) => {
            if (joint) actions.join(choosing.outline, joint.edits);
            offer(undefined);
          }}
        />
      )}
    </div>
  );
}

function useProjectCheck(project: Project) {
  const check = useCheck(project.templateFrom(project.main), project.publicValues);
  const parameters = check.data?.parameters;
  useEffect(() => {
    if (parameters) project.learn(parameters);
  }, [project, parameters]);
  return check;
}
