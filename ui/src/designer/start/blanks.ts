const json = { Description: "A new stack", Resources: {} };

export const BLANKS = [
  {
    title: "CloudFormation in YAML",
    about: "Kubernetes, AWS and Terraform resources",
    name: "template.yaml",
    text: "Description: A new stack\n\nResources: {}\n",
  },
  {
    title: "CloudFormation in JSON",
    about: "The same, without comments or short tags",
    name: "template.json",
    text: `${JSON.stringify(json, null, 2)}\n`,
  },
  {
    title: "TOSCA",
    about: "Nodes and their requirements",
    name: "topology.yaml",
    text: `tosca_definitions_version: tosca_simple_yaml_1_3
description: A new stack
imports:
  - tradewind:kubernetes

topology_template:
  node_templates: {}
`,
  },
] as const;

export const blankFor = (file: string) => BLANKS[file.endsWith(".json") ? 1 : 0].text;
