import type { Outline } from "../model";

/** Each text or number is a tab stop. An empty one is for a name, which is completed. */
type Argument = string | number | Argument[] | { [key: string]: Argument };

export interface TemplateFunction {
  name: string;
  takes: Argument;
  description: string;
}

const table = (rows: Record<string, [Argument, string]>): TemplateFunction[] =>
  Object.entries(rows).map(([name, [takes, description]]) => ({ name, takes, description }));

export const FUNCTIONS: Record<Outline["syntax"], TemplateFunction[]> = {
  cloudformation: table({
    Ref: ["", "A parameter's value, or a resource's identifier."],
    "Fn::GetAtt": [["", ""], "An attribute of a resource."],
    "Fn::Sub": ["text", `Text in which each \${Name} or \${Resource.Attribute} is filled in.`],
    "Fn::Join": [[",", ["first", "second"]], "A list's items as one text, with a separator."],
    "Fn::If": [["", "then", "otherwise"], "One of two values, by a condition."],
    "Fn::FindInMap": [["", "", ""], "A value from Mappings, by the table's name and two keys."],
    "Fn::Select": [[0, "list"], "One item of a list, counted from 0."],
    "Fn::Split": [[",", "text"], "The parts of a text between its separators."],
    "Fn::ImportValue": ["export", "What another stack exports under this name."],
    "Fn::GetStackOutput": [
      { StackName: "stack", OutputName: "output" },
      "Another stack's output, which stays free to change.",
    ],
    "Fn::Base64": ["text", "A text in Base64."],
    "Fn::Cidr": [["10.0.0.0/16", 4, 8], "Subnets of a block, by their count and their host bits."],
    "Fn::GetAZs": ["region", "A region's availability zones. An empty text means the stack's."],
    "Fn::Length": [["item"], "The number of items in a list."],
    "Fn::ToJsonString": [{ key: "value" }, "A map or a list as JSON text."],
    "Fn::Equals": [["first", "second"], "Whether two values are the same."],
    "Fn::And": [["first", "second"], "Whether all the tests are true."],
    "Fn::Or": [["first", "second"], "Whether any of the tests is true."],
    "Fn::Not": [["test"], "The opposite of a test."],
    Condition: ["", "The result of a named condition, within another."],
  }),
  tosca: table({
    get_input: ["", "An input's value."],
    get_property: [["", ""], "A copy of a node's property."],
    get_attribute: [["", ""], "An attribute of a node, once that has been made."],
    get_nodes_of_type: ["", "The nodes of a type."],
    concat: [["first", "second"], "Texts, one after the other."],
    join: [[["first", "second"], ","], "A list's items as one text, with a separator."],
    token: [["text", ",", 0], "One part of a text between separators, counted from 0."],
  }),
};

export const tagOf = (name: string) => `!${name.replace("Fn::", "")}`;

/** `pair` is for where a map's key goes. */
export type Form = "tag" | "pair" | "map";

/** As a snippet of CodeMirror's. */
export function snippetOf({ name, takes }: TemplateFunction, form: Form, isJson: boolean) {
  let stops = 0;
  const quoted = (text: string) => (isJson ? `"${text}"` : text);
  function written(argument: Argument): string {
    if (Array.isArray(argument)) return `[${argument.map(written).join(", ")}]`;
    if (typeof argument === "object") return `{${pairs(argument)}}`;
    const stop = `#{${++stops}:${argument}}`;
    if (typeof argument === "number") return stop;
    return argument === "," || name === "Fn::Sub" ? `"${stop}"` : quoted(stop);
  }
  const pairs = (map: Record<string, Argument>) =>
    Object.entries(map)
      .map(([key, value]) => `${quoted(key)}: ${written(value)}`)
      .join(", ");

  if (form === "tag") return `${tagOf(name)} ${written(name === "Fn::GetAtt" ? "" : takes)}#{0}`;
  return `${form === "pair" ? pairs({ [name]: takes }) : written({ [name]: takes })}#{0}`;
}
