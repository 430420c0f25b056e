import assert from "node:assert/strict";
import { test } from "node:test";
import { plain } from "../src/designer/editor/prose";
import { takesOnlyText, typedValue } from "../src/designer/form/values";

test("without a schema, what was meant as text stays text", () => {
  for (const [replaced, typed, value] of [
    ["8080", "9090", "9090"],
    ["0644", "644", "644"],
    ["true", "false", "false"],
    ['{"a": 1}', '{"a": 2}', '{"a": 2}'],
    ["http", "8080", 8080],
    ["", "80", 80],
    [80, '"81"', "81"],
    [undefined, '{"a": [1]}', { a: [1] }],
    [undefined, "{{resolve:x}}", "{{resolve:x}}"],
  ])
    assert.deepEqual(typedValue(typed, {}, replaced), value);
});

test("a manifest's data, labels and variables are text", () => {
  const isText = (path: string) => takesOnlyText(`Properties.${path}`.split("."));
  for (const path of ["data.port", "metadata.labels.v", "spec.env.0.value", "spec.args.1"])
    assert(isText(`Manifest.${path}`), path);
  for (const path of ["Manifest.spec.replicas", "Manifest.spec.data.size", "labels.v"])
    assert(!isText(path), path);
});

test("a description loses its Markdown", () => {
  assert.equal(
    plain("-> If so, see the *User Guide*.\n\n~> **Note:** a -> b"),
    "If so, see the User Guide.\n\nNote: a -> b",
  );
});
