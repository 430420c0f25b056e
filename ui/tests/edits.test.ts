import assert from "node:assert/strict";
import { test } from "node:test";
import {
  addResource,
  disconnect,
  removeResource,
  removeValue,
  renameKey,
  renameResource,
  setValue,
} from "../src/designer/text/edits";
import { applied } from "../src/designer/text/layout";
import { edited, opened } from "./editing";

const REF = { Ref: "X" };
// The text, a path, its new value or none, and the text afterwards.
const CHANGES = [
  ["a: 'x'  # why\n", "a", "y", "a: 'y'  # why\n"],
  ["a: 1 # why\n", "a", { b: [REF] }, "a: # why\n  b:\n    - !Ref X\n"],
  ["a: # why\n    b: 1\nc: 2", "a", 3, "a: 3 # why\nc: 2"],
  [
    "a:\n    b:\n    - 1\n",
    "c",
    { d: [{ e: 1, f: 2 }] },
    "a:\n    b:\n    - 1\nc:\n    d:\n    - e: 1\n      f: 2\n",
  ],
  ["a:\n  Ref: Y\n", "b", REF, "a:\n  Ref: Y\nb:\n  Ref: X\n"],
  ["a: !Ref Y\n", "a", REF, "a: !Ref X\n"],
  [
    "a: 1\n",
    "a",
    { "Fn::Base64": { "Fn::Sub": "x\ny\n" } },
    "a:\n  Fn::Base64: !Sub |\n    x\n    y\n",
  ],
  ["a: |\n  x\n  y\nb: 1\n", "a", "x\nz\n", "a: |\n  x\n  z\nb: 1\n"],
  ["a: |\n  x", "b", 1, "a: |-\n  x\nb: 1"],
  ["a: 1", "a", "x\ny\n", 'a: "x\\ny\\n"'],
  ["a: &n 1\n", "a", 2, "a: &n 2\n"],
  ["a: &n 1\nb: *n\n", "b", 2, "a: &n 1\nb: 2\n"],
  ["a: &n {x: 1}\nb:\n  <<: *n\n", "b.x", 2, "a: &n {x: 1}\nb:\n  <<: *n\n  x: 2\n"],
  ["a: {b: 1}\n", "a.c", "x, y", 'a: {b: 1, c: "x, y"}\n'],
  ["a: [\n  1 # one\n]\n", "a.1", 2, "a: [\n  1, # one\n  2\n]\n"],
  ["\ufeffa: 1\r\nb:\n  c: 1\n", "b.d", 2, "\ufeffa: 1\r\nb:\n  c: 1\n  d: 2\n"],
  ["a: 1\r\n", "b.c", 2, "a: 1\r\nb:\r\n  c: 2\r\n"],
  [
    '{\n\t"a" : 1\n}',
    "b",
    [REF],
    '{\n\t"a" : 1,\n\t"b" : [\n\t\t{\n\t\t\t"Ref" : "X"\n\t\t}\n\t]\n}',
  ],
  ['{"a":1}', "b", [1, 2], '{"a":1,"b":[1,2]}'],
  ["a: 1\n# about b\nb: 2 # two\nc: 3\n", "b", undefined, "a: 1\n# about b\nc: 3\n"],
  ["a: 1\n\nb: 2\n\nc: 3\n", "b", undefined, "a: 1\n\nc: 3\n"],
  ["a:\n  # only\n  b: 1\n", "a.b", undefined, "a: {}\n  # only\n"],
  ["a:\n- b: 1\n  c: 2\n", "a.0.b", undefined, "a:\n- c: 2\n"],
  ["a:\n- x # 1\n- x # 2\n", "a.0", undefined, "a:\n- x # 2\n"],
  ["a: [1, 2, 3]\n", "a.1", undefined, "a: [1, 3]\n"],
  ["a: [\n  1, # one\n  2 # two\n]\n", "a.1", undefined, "a: [\n  1 # one\n]\n"],
  ['{\n  "a": 1,\n  "b": 2\n}', "b", undefined, '{\n  "a": 1\n}'],
];
const pathOf = (dotted: string) =>
  dotted.split(".").map((step) => (/\d/.test(step) ? Number(step) : step));

for (const [before, path, value, after] of CHANGES)
  test(`${path} of ${JSON.stringify(before)} becomes ${JSON.stringify(value)}`, () => {
    const change = value === undefined ? removeValue : setValue;
    assert.equal(
      edited(before, (outline) => change(outline, pathOf(path), value)),
      after,
    );
  });

test("text that could be taken for something else is quoted", () => {
  for (const value of [
    "no",
    "Y",
    "012",
    "1.10",
    "1e3",
    "1_000",
    "0x1f",
    "null",
    "",
    "2012-10-17",
    "*",
    "a: b",
  ])
    assert.equal(
      edited("Manifest:\n  a: x\n", (outline) => setValue(outline, ["Manifest", "a"], value)),
      `Manifest:\n  a: "${value}"\n`,
    );
});

test("what an anchor shares is not changed from one place", () => {
  const outline = opened("a: &n {x: {y: 1}}\nb: *n\nc: {<<: *n, z: 1}\n");
  for (const [path, value] of [["a.x.y", 2], ["b.x", 2], ["c.x.y", 2], ["c.x"], ["a"], ["a.w", 1]])
    assert.throws(() => setValue(outline, pathOf(path), value), /the anchor &n/, path);
});

const QUEUE = {
  name: "AWS::SQS::Queue",
  properties: {
    fields: {
      Size: { kind: "number", required: true, default: 5 },
      Name: { kind: "text", required: true },
    },
  },
};

test("a resource is added to an empty file of either format", () => {
  const added = (text: string, file: string) =>
    applied(text, addResource(opened(text, file), QUEUE).edits);
  assert.equal(
    added("# mine", "a.yaml"),
    "# mine\nResources:\n  Queue:\n    Type: AWS::SQS::Queue\n    Properties:\n      Size: 5\n",
  );
  assert.deepEqual(JSON.parse(added("", "a.json")), opened(added("Resources:\n", "a.yaml")).at([]));
  assert.equal(
    addResource(opened("Parameters: {Queue: {}}\nResources: {Queue2: {}}"), QUEUE).name,
    "Queue3",
  );
});

const used = (name: string) => `
Resources:
  ${name}: {Type: T} # A
  B:
    DependsOn: &needs ['${name}', AA]
    Properties:
      One: !GetAtt ${name}.A
      Two: !Sub |
        A \${${name}} \${AA} \${!A} \${ ${name}.Arn }
      Own: !Sub ["\${A}", {A: !Ref ${name}}]
      Signal: !Ref Tradewind::SignalUrl::${name}
  AA: {Type: A}
  C: {DependsOn: *needs}
Outputs:
  A: {Value: {Fn::GetAtt: [${name}, A]}}
`;

test("a new name reaches every reference, and nothing else", () => {
  assert.equal(
    edited(used("A"), (outline) => renameResource(outline, "A", "New")),
    used("New"),
  );
  for (const name of ["B", "a b", ""])
    assert.throws(() => renameResource(opened(used("A")), "A", name));
  assert.equal(
    edited("a: {b: 1}", (outline) => renameKey(outline, ["a", "b"], "x, y")),
    'a: {"x, y": 1}',
  );
});

test("a loop's resource is renamed with the names made of it, and goes with its loop", () => {
  const looped = (name: string) =>
    `Resources:\n  Fn::ForEach::L:\n    - T\n    - [a]\n    - ${name}\${T}: {}\n  B: {DependsOn: ${name}a}\n`;
  assert.equal(
    edited(looped("Q"), (outline) => renameResource(outline, `Q\${T}`, `R\${T}`)),
    looped("R"),
  );
  assert.throws(() => renameResource(opened(looped("Q")), `Q\${T}`, "R"), /must keep/);
  assert.equal(
    edited(looped("Q"), (outline) => removeResource(outline, `Q\${T}`)),
    "Resources:\n  B: {}\n",
  );
});

test("a removed resource leaves DependsOn, and its references stay", () => {
  const expected = used("A").replace("  A: {Type: T} # A\n", "").replace("'A', ", "");
  assert.equal(
    edited(used("A"), (outline) => removeResource(outline, "A")),
    expected,
  );
});

test("a resource's comment goes with it, unless it may be about more", () => {
  for (const [before, after] of [
    ["  Z: {}\n  # about A\n  A: {}\n  B: {}\n", "  Z: {}\n  B: {}\n"],
    ["  Z: {}\n\n  # one\n  # two\n  A: {}\n\n  # b\n  B: {}\n", "  Z: {}\n\n  # b\n  B: {}\n"],
    ["  Z: {}\r\n\r\n  # the last\r\n  A: {}\r\n", "  Z: {}\r\n"],
    ["  # Queues\n  A: {}\n  B: {}\n", "  # Queues\n  B: {}\n"],
    ["  Z: {}\n  # about A\n\n  A: {}\n", "  Z: {}\n  # about A\n"],
    ["  Z: {}\n    # deeper\n  A: {}\n", "  Z: {}\n    # deeper\n"],
    ["  Z: {}\n  # Old: {}\n  A: {}\n", "  Z: {}\n  # Old: {}\n"],
  ])
    assert.equal(
      edited(`Resources:\n${before}`, (outline) => removeResource(outline, "A")),
      `Resources:\n${after}`,
    );
});

test("TOSCA's nodes are renamed and removed", () => {
  const nodes = (text: string) =>
    `tosca_definitions_version: x\ntopology_template:\n  node_templates:\n${text}`;
  const named = (name: string) =>
    nodes(`    ${name}: {}
    b: {requirements: [host: ${name}, link: c, volume: {node: ${name}}]}
  groups: {g: {members: [${name}]}}
  outputs: {o: {value: {get_attribute: [${name}, a]}}}`);
  assert.equal(
    edited(named("a"), (outline) => renameResource(outline, "a", "z")),
    named("z"),
  );
  assert.match(
    edited(named("a"), (outline) => removeResource(outline, "a")),
    /templates:\n {4}b: \{requirements: \[link: c\]\}/,
  );
});

const holding = (value: string) =>
  `Resources:\n  A: {}\n  C: {}\n  B:\n    Properties:\n      Keep: 1\n${value && `      P: ${value}\n`}`;
const firstCut = (text: string) => edited(text, (outline) => disconnect(outline, outline.lines[0]));
const cut = (value: string) => firstCut(holding(value));

test("a line is removed with the value that is its reference", () => {
  assert.equal(cut("[!Ref A]"), holding(""));
  assert.equal(cut(`!Sub "\${A.Arn}"`), holding(""));
  assert.equal(cut("[!Ref A, !Ref C]"), holding("[!Ref C]"));
  assert.equal(cut("!If [c, !Ref A, x]"), holding("!If [c, !Ref AWS::NoValue, x]"));
});

test("a line stays if it stands for several values, or for a part of one", () => {
  assert.throws(
    () => cut(`{space: !Ref A, data: {url: !Sub "https://\${A}"}}`),
    /B mentions A in several places: P.space, P.data.url\./,
  );
  for (const value of [
    `!Sub "\${A.Arn}/*"`,
    `!Sub "\${A}\${C}"`,
    `!Sub ["\${X}/y", {X: !Ref A}]`,
    "!Join [-, [!Ref A, x]]",
    "!GetAtt [A, !Ref C]",
  ])
    assert.throws(() => cut(value), /A is only a part of a longer value: P\./, value);
});

test("a line stays if a policy could allow more without it", () => {
  assert.throws(
    () => cut("{Statement: [{Principal: '*', Condition: {ArnEquals: {aws:SourceArn: !Ref A}}}]}"),
    /allow more without it: P.Statement.0.Condition.ArnEquals.aws:SourceArn\./,
  );
  for (const text of [
    holding("{Statement: [{Effect: Deny, Resource: [!Ref A, x]}]}"),
    holding("{principals: [{identifiers: [!Ref A]}]}"),
    holding("!Ref A").replace("P:", "SourceArn:"),
    holding("{kind: NetworkPolicy, spec: {from: [!Ref A]}}").replace("P:", "Manifest:"),
  ])
    assert.throws(() => firstCut(text), /part of a policy/, text);
});
