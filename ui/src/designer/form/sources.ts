// What a value can be made into.
import { pseudoParameters } from "../editor/names";
import type { Field, Outline, Resource, ResourceType } from "../model";
import { placeholderOf } from "../text/adding";
import { parameterReference, referenceTo } from "../text/references";
import { isRepeated } from "../text/resources";
import { shapeOf } from "./values";

export interface Option {
  key: string;
  name: string;
  note: string;
  value?: () => unknown;
  /** Which part of it is meant has still to be chosen. */
  resource?: Resource;
}

const FUNCTIONS = {
  cloudformation: {
    "Fn::Sub": "",
    "Fn::Join": ["", []],
    "Fn::If": ["", "", ""],
    "Fn::Select": [0, []],
    "Fn::Split": [",", ""],
    "Fn::FindInMap": ["", "", ""],
    "Fn::ImportValue": "",
    "Fn::Base64": "",
  },
  tosca: { concat: [""], join: [[], ""], token: ["", ",", 0] },
};

const option = (name: string, note: string, value: () => unknown): Option => ({
  key: `${note} ${name}`,
  name,
  note,
  value,
});

export function sourcesOf(outline: Outline, own: Resource, field: Field, value: unknown): Option[] {
  const isTosca = outline.syntax === "tosca";
  const parameter = (note: string) => (name: string) =>
    option(name, note, () => parameterReference(outline, name));
  const shapes: [string, Field][] =
    (field.kind ?? "any") === "any"
      ? [
          ["A plain value", {}],
          ["A map", { kind: "map" }],
          ["A list", { kind: "list" }],
        ]
      : [["A plain value", field]];
  return [
    ...shapes
      .filter(
        ([, one]) =>
          shapeOf(undefined, one, outline.syntax) !== shapeOf(value, field, outline.syntax),
      )
      .map(([name, one]) => option(name, "Written here", () => placeholderOf(one))),
    ...outline.parameters.map(parameter(isTosca ? "Input" : "Parameter")),
    ...outline.resources
      .filter((one) => one !== own && !isRepeated(one))
      .map((resource) => ({
        key: resource.name,
        name: resource.name,
        note: resource.type,
        resource,
      })),
    ...(isTosca ? [] : pseudoParameters.map((one) => one.label)).map(parameter("Pseudo parameter")),
    ...Object.entries(FUNCTIONS[outline.syntax]).map(([name, argument]) =>
      option(name.replace("Fn::", ""), "Function", () => ({ [name]: argument })),
    ),
  ];
}

export function partsOf(outline: Outline, { name }: Resource, type?: ResourceType): Option[] {
  const attribute = (path: string, note: string) =>
    option(path, note, () => referenceTo(outline, name, path));
  const known = Object.entries(type?.attributes ?? {});
  const properties = outline.syntax === "tosca" ? Object.keys(type?.properties.fields ?? {}) : [];
  return [
    option(outline.syntax === "tosca" ? "tosca_id" : "Ref", "Its name or id", () =>
      referenceTo(outline, name),
    ),
    ...properties.map((key) => option(key, "Property", () => ({ get_property: [name, key] }))),
    ...known
      .filter(([key]) => !properties.includes(key) && key !== "tosca_id")
      .map(([key, field]) => attribute(key, field.format || "Attribute")),
    ...(type?.attributes
      ? []
      : [{ ...attribute("path", "Then type its path"), name: "Any attribute" }]),
  ];
}
