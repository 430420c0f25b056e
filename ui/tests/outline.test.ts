import assert from "node:assert/strict";
import { test } from "node:test";
import { outlineOf } from "../src/designer/text/outline";
import { finderOf } from "../src/designer/text/resources";
import { opened } from "./editing";

const linesOf = (text: string) =>
  opened(text).lines.map(({ from, to, kind, label }) => `${from} ${label} ${to} ${kind}`);

test("lines come from each way to name a resource", () => {
  const text = `
Parameters: {P: {Type: String}}
Resources:
  A: {Type: T}
  B:
    DependsOn: A
    Properties:
      One: !Ref A
      Two: {"Fn::GetAtt": [A, Arn]}
      Three: !Sub "\${A.Arn}/\${P}/\${AWS::Region}"
      Escaped: !Sub "\${!A}"
      Shadowed: !Sub ["\${A}", {A: x}]
      Signal: !Ref Tradewind::SignalUrl::A
      Plain: A`;
  const references = ["One", "Two", "Three"].map((label) => `B ${label} A reference`);
  assert.deepEqual(linesOf(text), [...references, "B DependsOn A dependency"]);
});

test("TOSCA's lines come from requirements and functions", () => {
  const text = `
tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  node_templates:
    a: {type: T}
    b:
      properties: {x: {concat: [get_attribute: [a, ip]]}, y: {get_property: [SELF, x]}}
      requirements: [host: a, volume: {node: a}]
    c: {copy: a}`;
  assert.deepEqual(linesOf(text), [
    "b x a reference",
    "b host a dependency",
    "b volume a dependency",
  ]);
  assert.equal(opened(text).resources[2].type, "T");
});

test("what a loop repeats is one resource", () => {
  const text = `
Resources:
  Fn::ForEach::Teams:
    - Team
    - [pay, ads]
    - Space\${Team}: {Type: T, Properties: {Name: !Ref Team}}
      Login\${Team}: {Properties: {In: {Ref: !Sub "Space\${Team}"}}}
  Audit: {DependsOn: Spacepay}`;
  assert.deepEqual(linesOf(text), [
    `Login\${Team} In Space\${Team} reference`,
    `Audit DependsOn Space\${Team} dependency`,
  ]);
  assert.equal(finderOf(opened(text).resources)("Loginads").name, `Login\${Team}`);
});

test("a span counts the byte order mark and carriage returns", () => {
  const text =
    "\ufeffResources:\r\n  A:\r\n    Type: Tradewind::Stack\r\n    Properties: {Template: a.yaml}\r\n";
  const [{ span, nested }] = opened(text).resources;
  assert.deepEqual([span, nested], [{ from: 15, to: text.length - 2 }, "a.yaml"]);
});

test("a text that the server would not read has no outline", () => {
  const doubling = [...Array(30).keys()].map((at) => `k${at + 1}: &a${at + 1} [*a${at}, *a${at}]`);
  const texts = [
    ...["a: [1", "a: 'x", "a: 1\n b: 2", "a: b: c", "a: 1\na: 2", "a: *x", "a:\n\tb: 1", "Reso"],
    ...['{"a": 1 "b": 2}', "a: 1\n---\nb: 2", "a: {{b}}", "a: 1\nb", "[".repeat(10_000)],
    ["k: &a0 x", ...doubling].join("\n"),
  ];
  for (const text of texts) assert.equal(outlineOf(text, "a.yaml"), undefined, text);
});
