import type { Line, Point } from "../../canvas/picture";
import type { Edit, Joint, Outline, Types } from "../model";
import { KINDS, OBJECT, starter } from "../palette/starters";
import type { Places } from "../project/places";
import type { Sheet, Step } from "../project/Sheet";
import { addResource, disconnect, joints, removeResource, setValue } from "../text/edits";

export interface Choosing {
  from: string;
  to: string;
  outline: Outline;
  joints: Joint[];
}

interface Setting {
  sheet: Sheet;
  types: Types;
  select: (name: string | undefined) => void;
  offer: (choosing: Choosing) => void;
  explain: (failure: Error | undefined) => void;
}

export type Actions = ReturnType<typeof actionsOn>;

const withCluster: Step = (outline) =>
  outline.parameters.includes("Cluster") || outline.resources.some(({ name }) => name === "Cluster")
    ? []
    : setValue(outline, ["Parameters", "Cluster"], { Type: "String" });

/** What the palette, the canvas and the form can do to a file. None of them throws. */
export function actionsOn({ sheet, types, select, offer, explain }: Setting) {
  const attempt =
    <Given extends unknown[]>(what: string, action: (...given: Given) => unknown) =>
    async (...given: Given) => {
      try {
        explain(undefined);
        await action(...given);
      } catch (error) {
        explain(new Error(`${what}: ${(error as Error).message}`));
      }
    };

  function outlineWith(name: string) {
    const outline = sheet.outlineToEdit();
    if (outline.resources.some((one) => one.name === name)) return outline;
    throw new Error(`${name} is not written out in this file, so change it in the text.`);
  }

  function apply(madeFor: Outline, edits: Edit[], placed?: () => Places) {
    if (sheet.outlineToEdit().text !== madeFor.text) throw new Error("The text changed meanwhile.");
    sheet.edit([() => edits], placed);
  }

  async function add(id: string, at?: Point) {
    const isStarter = KINDS.includes(id) && !types.names.includes(id);
    const type = await types.get(isStarter ? OBJECT : id);
    if (!type) throw new Error(`The server did not describe ${id}.`);
    let name = "";
    const adding: Step = (outline) => {
      const added = addResource(outline, type, isStarter ? starter(id, outline) : undefined);
      name = added.name;
      return added.edits;
    };
    const placed = at && (() => ({ ...sheet.places, [name]: at }));
    sheet.edit(isStarter ? [withCluster, adding] : [adding], placed);
    select(name);
  }

  async function connect(from: string, to: string) {
    const outline = outlineWith(from);
    const found = await joints(outline, from, to, types);
    if (!found[0]) throw new Error(`${from} has no other way to depend on ${to}.`);
    const isClear = found.filter((one) => one.kind === "reference").length < 2;
    if (isClear) apply(outline, found[0].edits);
    else offer({ from, to, outline, joints: found });
  }

  function change(outline: Outline, name: string, edits: Edit[], renamedTo?: string) {
    const { [name]: place, ...others } = sheet.places;
    apply(
      outline,
      edits,
      renamedTo && place ? () => ({ ...others, [renamedTo]: place }) : undefined,
    );
    if (renamedTo) select(renamedTo);
  }

  return {
    add: attempt("Not added", add),
    connect: attempt("Not connected", connect),
    join: attempt("Not connected", apply),
    change: attempt("Not changed", change),
    place: attempt("Not moved", (places: Places) => sheet.edit([], () => places)),
    disconnect: attempt("Not disconnected", (line: Line) => {
      const outline = outlineWith(line.from);
      if (!outline.lines.some(({ from, to }) => from === line.from && to === line.to)) {
        throw new Error("That line is implied, and is not written in the text.");
      }
      apply(outline, disconnect(outline, line));
    }),
    remove: attempt("Not removed", (name: string) => {
      const outline = outlineWith(name);
      const { [name]: _, ...others } = sheet.places;
      apply(outline, removeResource(outline, name), () => others);
      select(undefined);
    }),
  };
}
