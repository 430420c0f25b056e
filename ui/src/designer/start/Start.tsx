import { useMutation } from "@tanstack/react-query";
import { navigate } from "wouter/use-browser-location";
import { useGet } from "../../api/reading";
import { Action } from "../../components/Action";
import { Field } from "../../components/Fields";
import { Icon } from "../../components/Icon";
import { Page } from "../../components/Layout";
import { Failure, Notes } from "../../components/Notices";
import { address } from "../../lib/address";
import { textOf } from "../../lib/forms";
import { type Chosen, contentsOf, isCancelled } from "../project/opening";
import { begin } from "../project/shelf";
import { BLANKS } from "./blanks";
import { Drafts } from "./Drafts";
import { Gallery } from "./Gallery";
import { Opener } from "./Opener";

const LOST = "This browser does not have that draft. It may have been discarded.";

export function Start({ user, isLost }: { user: string; isLost: boolean }) {
  const opening = useMutation({
    mutationFn: async (choosing: Promise<Chosen[]>) => {
      const chosen = await choosing;
      const { handles } = begin(user, await contentsOf(chosen));
      for (const { name, handle } of chosen) if (handle) handles.set(name, handle);
    },
  });
  const actions = (
    <div className="row">
      <Opener kind="files" onChoose={opening.mutate} />
      <Opener kind="folder" onChoose={opening.mutate} />
      <Action
        label="Open a stack"
        icon="inventory"
        objection={null}
        question="Which stack's template?"
        run={async (form) => navigate(address("/designer", { stack: textOf(form, "stack") }))}
      >
        <StackField />
      </Action>
    </div>
  );
  return (
    <Page
      title="Designer"
      about="Draw a stack or write it, then plan and apply it."
      actions={actions}
    >
      <Notes of={isLost ? [LOST] : []} />
      <Failure error={opening.error && !isCancelled(opening.error) ? opening.error : null} />
      <section className="stack tight" aria-label="New template">
        <h2>New template</h2>
        <div className="choices">
          {BLANKS.map(({ title, about, name, text }) => (
            <button
              key={name}
              type="button"
              className="card choice blank"
              onClick={() => begin(user, { main: name, sheets: [{ name, text, isSaved: false }] })}
            >
              <Icon name="plus" />
              <b>{title}</b>
              <span className="note">{about}</span>
            </button>
          ))}
        </div>
      </section>
      <Drafts user={user} />
      <Gallery user={user} />
    </Page>
  );
}

function StackField() {
  const { data } = useGet("/stacks", { query: { limit: 500 } }, { isAside: true });
  return (
    <>
      <Field
        label="Stack"
        name="stack"
        list="stacks"
        required
        hint="Only its owners may read it."
      />
      <datalist id="stacks">
        {data?.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
