// What a template holds around its resources' properties, described as the server describes those.
import type { Field } from "../model";

const text = (description: string, ...allowed: string[]): Field => ({
  kind: "text",
  description,
  allowed,
});
const any = (description: string): Field => ({ kind: "any", description });
const number = (description: string): Field => ({ kind: "number", description });
const truth = (description: string): Field => ({ kind: "boolean", description });
const list = (description: string, item: Field = {}): Field => ({
  kind: "list",
  description,
  item,
});
const map = (description: string, fields?: Record<string, Field>): Field => ({
  kind: "map",
  description,
  item: fields ? object("", fields) : {},
});
const object = (description: string, fields: Record<string, Field>): Field => ({
  kind: "object",
  description,
  fields,
});
const required = (field: Field): Field => ({ ...field, required: true });

const POLICIES = ["Delete", "Retain", "Snapshot"];

const cloudformation = object("", {
  AWSTemplateFormatVersion: text("The version of the template language.", "2010-09-09"),
  Description: text("What the template is for."),
  Metadata: map("Any data about the template."),
  Transform: text("It need not be declared.", "AWS::LanguageExtensions"),
  Connections: list("The connections through which resources are made."),
  Parameters: map("Values that are given when a stack is planned.", {
    Type: required(
      text(
        "What values it takes.",
        ...["String", "Number", "Boolean", "Json", "CommaDelimitedList", "List<Number>"],
      ),
    ),
    Default: any("Its value if none is given."),
    Description: text("Shown beside its field."),
    NoEcho: truth("Keeps its value secret."),
    AllowedValues: list("The only values that it takes."),
    AllowedPattern: text("A regular expression that the whole value must match."),
    MinLength: number("The fewest characters."),
    MaxLength: number("The most characters."),
    MinValue: number("The least number."),
    MaxValue: number("The greatest number."),
    ConstraintDescription: text("Shown when a value is refused."),
  }),
  Mappings: map("Tables of constants with two levels of keys, for Fn::FindInMap."),
  Conditions: map("Named tests of the parameters, which decide what is made."),
  Rules: map("Checks of the parameters.", {
    RuleCondition: any("The rule applies only if this is true."),
    Assertions: required(
      list(
        "What must hold.",
        object("", {
          Assert: required(any("A test of the parameters.")),
          AssertDescription: text("Shown when it fails."),
        }),
      ),
    ),
  }),
  Resources: required(
    map("What the stack makes, by name.", {
      Type: required(text("What kind of resource it is.")),
      Properties: object("Its settings, which depend on its type.", {}),
      DependsOn: any("Resources that it waits for, besides those that it refers to."),
      Condition: text("It is made only if this condition is true."),
      Metadata: map("Any data about the resource."),
      DeletionPolicy: text(
        "Its fate when it leaves the stack.",
        ...POLICIES,
        "RetainExceptOnCreate",
      ),
      UpdateReplacePolicy: text("The fate of the old one when it is replaced.", ...POLICIES),
      CreationPolicy: object("What to wait for before it counts as made.", {
        ResourceSignal: object("Signals from its machines.", {
          Count: number("How many must succeed."),
          Timeout: text("How long to wait, like 5m."),
        }),
      }),
      Connection: text("The connection through which it is made."),
      Protected: truth("Guards it against deletion and replacement."),
      Timeout: text("How long a change of it may take, like 90s."),
    }),
  ),
  Outputs: map("Values that the stack reports.", {
    Value: required(any("What is reported.")),
    Description: text("What it is."),
    Condition: text("It is reported only if this condition is true."),
    Export: object("Lets other stacks import it.", {
      Name: required(text("Unique on the server.")),
    }),
  }),
});

const definition = {
  type: required(
    text("What values it takes.", ..."string integer float boolean list map any".split(" ")),
  ),
  description: text("What it is for."),
  default: any("Its value if none is given."),
  required: truth("Whether it must have a value."),
  constraints: list("Checks of its value, like in_range: [1, 20]."),
  entry_schema: any("The type of a list's or a map's entries."),
  metadata: map("With sensitive: true, an input is kept secret."),
};

const derived = {
  derived_from: text("The type that it extends."),
  description: text("What it is for."),
  properties: map("The properties that it adds or refines.", definition),
};

const tosca = object("", {
  tosca_definitions_version: required(text("The version of TOSCA.", "tosca_simple_yaml_1_3")),
  description: text("What the template is for."),
  metadata: map("Any data about the template."),
  imports: list(
    "Files and profiles whose types it uses.",
    text("", "tradewind:kubernetes", "tradewind:resources"),
  ),
  data_types: map("Types of value.", derived),
  capability_types: map("Types of what nodes offer.", derived),
  relationship_types: map("Types of link between nodes.", derived),
  node_types: map("Types of node.", {
    ...derived,
    attributes: map("What can be read from such a node.", definition),
    requirements: list("What such a node needs of others."),
    capabilities: map("What such a node offers."),
  }),
  topology_template: object("The nodes, with their inputs and outputs.", {
    description: text("What the topology is for."),
    inputs: map("Values that are given when a stack is planned.", definition),
    node_templates: map("What the stack makes, by name.", {
      type: required(text("What kind of node it is.")),
      description: text("What it is for."),
      properties: object("Its settings, which depend on its type.", {}),
      requirements: list("The nodes that it needs, and waits for."),
      capabilities: map("Settings of what it offers."),
      attributes: map("Values that get_attribute gives."),
      metadata: map("Any data about the node."),
    }),
    outputs: map("Values that the stack reports.", {
      value: required(any("What is reported.")),
      description: text("What it is."),
    }),
  }),
});

export const SECTIONS = { cloudformation, tosca };

export const REQUIREMENT = object("", {
  node: text("The node that meets it."),
  capability: text("The capability that meets it."),
  relationship: any("The type and properties of the link."),
  node_filter: map("What the node must be like, if none is named."),
});
