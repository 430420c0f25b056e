// The places where a template names one of its own parts.
import type { Field, Outline, Path, Resource } from "../model";
import { kindOf } from "./cards";
import type { Choice, Choices } from "./choices";
import type { Knowledge } from "./knowledge";
import { conditions, keywords, mappingKeys, named, parameters, pseudoParameters } from "./names";
import { narrowed, type Place } from "./place";

type Found = Promise<Choices | undefined>;

export const namesAt = (place: Place, known: Knowledge): Found =>
  (place.syntax === "tosca" ? inTosca : inCloudFormation)(place, known);

/** The function or key that a value belongs to, with its path, and which argument the value is. */
function callOf(path: Path) {
  const last = path.at(-1);
  const call = typeof last === "number" ? path.slice(0, -1) : path;
  return { call, name: call.at(-1), index: typeof last === "number" ? last : undefined };
}

async function inCloudFormation(place: Place, known: Knowledge): Found {
  const { outline } = known;
  const { path, resource, valueAt } = place;
  const { call, name, index } = callOf(path);
  const here = (choices: Choice[]) => ({ place, choices });
  const resources = () => others(place, outline).map(choiceOf);
  const referable = () => [...parameters(outline), ...resources(), ...pseudoParameters];

  async function dotted(word: Place, heads: () => Choice[]): Promise<Choices> {
    const dot = word.typed.indexOf(".");
    if (dot < 0) return { place: narrowed(word, "[\\w:-]"), choices: heads() };
    const [text, typed] = [word.text.slice(dot + 1), word.typed.slice(dot + 1)];
    const choices = await attributes(typeOf(word.typed.slice(0, dot), outline), known);
    return { place: { ...word, text, typed, from: word.from + dot + 1 }, choices };
  }

  if (name === "Ref") return here(referable());
  if (name === "DependsOn" && resource?.rest[0] === name) return here(resources());
  if (name === "Fn::If" && index === 0) return here(conditions(outline));
  if (name === "Condition" && (path.length === 3 || path[0] === "Conditions"))
    return here(conditions(outline));
  if (name === "Fn::FindInMap" && index !== undefined && index < 3)
    return here(
      mappingKeys(
        outline,
        [0, 1].slice(0, index).map((at) => valueAt([...call, at])),
      ),
    );
  if (name === "Fn::GetAtt") {
    if (index === undefined) return dotted(place, () => resources().map(followedBy(".")));
    if (index === 0) return here(resources());
    return here(await attributes(typeOf(valueAt([...call, 0]), outline), known));
  }
  if (name === "Fn::Sub" && !index && /\$\{[\w:.-]*$/.test(place.typed)) {
    const variables = place.keysAt([...call, 1]).map((one) => named(one, "Variable"));
    const found = await dotted(narrowed(place, "[\\w:.-]"), () => [...variables, ...referable()]);
    return { ...found, choices: found.choices.map(followedBy("}")) };
  }
}

async function inTosca(place: Place, known: Knowledge): Found {
  const { outline, types } = known;
  const { call, name, index } = callOf(place.path);
  const here = (choices: Choice[]) => ({ place, choices });

  if (name === "get_input" && !index) return here(parameters(outline));
  if (name === "get_attribute" || name === "get_property") {
    if (index === 0) return here([...others(place, outline).map(choiceOf), ...keywords]);
    const node = place.valueAt([...call, 0]);
    const type = node === "SELF" ? place.resource?.type : typeOf(node, outline);
    if (index === 1) return here(await attributes(type, known, name));
  }
  const [section, , requirement, ...rest] = place.resource?.rest ?? [];
  const isTarget = `${rest}` === "node" || (!rest.length && place.role === "value");
  if (section === "requirements" && requirement && isTarget) {
    const type = await types.get(place.resource?.type ?? "");
    const targets = type?.requirements?.find((one) => one.name === requirement)?.targets;
    const fitting = others(place, outline).filter((one) => targets?.includes(one.type) ?? true);
    return here(fitting.map(choiceOf));
  }
}

const others = ({ resource }: Place, outline: Outline | undefined) =>
  outline?.resources.filter((one) => one.name !== resource?.name) ?? [];
const typeOf = (name: string | undefined, outline: Outline | undefined) =>
  outline?.resources.find((one) => one.name === name)?.type;
const choiceOf = ({ name, type }: Resource) => named(name, "Resource", type);
const followedBy = (suffix: string) => (choice: Choice) => ({ ...choice, suffix });

async function attributes(typeName: string | undefined, { types }: Knowledge, getter?: string) {
  const type = typeName ? await types.get(typeName) : undefined;
  const properties = getter && type?.properties.fields;
  const fields: Record<string, Field> =
    getter === "get_property"
      ? { ...properties }
      : {
          ...(getter && { tosca_id: { kind: "text" } }),
          ...properties,
          ...type?.attributes,
        };
  const sort = getter === "get_property" ? "Property" : "Attribute";
  return Object.entries(fields).map(([name, field]) =>
    named(name, `${sort} of ${typeName}`, kindOf(field), field.description),
  );
}
