// Seeded random edits of files as people save them.
import type { Path } from "../src/designer/model";
import { withValue } from "../src/designer/text/data";
import { removeValue, setValue } from "../src/designer/text/edits";
import { applied } from "../src/designer/text/layout";
import { opened } from "./editing";

const YAML = `--- # top
Description: a plain text
  over two lines
Resources:
    # first
    A: &a
        Type: 'It''s'   # beside
        List:
        - one
        -   k: v  # pair
            l: [1, 2,
               3]
        - - x
          - y
        -
          m: "a\\tb \\
            c"
        Empty:

    B:
        Data:
            Fn::Base64: !Sub |
                #!/bin/sh

                  echo \${A}
        Folded: >-
            a
            b

            c
        Join: !Join
            - ""
            - - !GetAtt A.Arn
              - {Ref: A}
        Manifest: {on: yes, mode: 0644, v: 1.10, pairs: [a: 1, b: {c}], url: http://x/y,}
        Next:
            !Ref A
        Flow: {
          a: 1, # one
          b: [x, "y"] # two
        }
# end
Last: |
  text`;
const DATA = opened(YAML).at([]);
const FILES = [
  YAML,
  `${YAML}\n`,
  `\ufeff${YAML.replaceAll("\n", "\r\n")}\r\n`,
  YAML.replaceAll(":\n", ":\r\n"),
  JSON.stringify(DATA),
  JSON.stringify(DATA, null, "\t").replaceAll("\n", "\r\n"),
  "tosca_definitions_version: x\nnodes:\n  a: {requirements: [host: b, c: {node: d}]}\n",
];
const TEXTS = [
  ...[
    "x",
    "no",
    "012",
    "1.10",
    "",
    " a ",
    "a: b",
    "a #b",
    "- a",
    "[a]",
    "a, b",
    "it's",
    '"',
    "\\",
    "é😀",
  ],
  ...[
    "a\nb",
    "a\n b\n",
    "\n",
    "a\r\nb",
    "a\n\n",
    "\t",
    "\u2028",
    "!a",
    "<<",
    "__proto__",
    "? a",
    "~",
    "a:",
    "y",
  ],
];

function* pathsIn(value: unknown, path: Path): Generator<Path> {
  if (typeof value !== "object" || !value) return;
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    yield [...path, key];
    yield* pathsIn(inner, [...path, key]);
  }
}

/** Each goes on from the text that the one before left, for a few steps. */
export function* randomEdits(seed: number, count: number) {
  let state = seed;
  const pick = <One>(some: One[]) => {
    state = (state * 48271) % 0x7fffffff;
    return some[state % some.length];
  };
  const anyValue = (): unknown =>
    pick([
      () => pick(TEXTS),
      () => pick(TEXTS),
      () => pick([1, -2.5, true, null, {}, []]),
      () => ({ [pick(["Ref", "Fn::Sub", "get_input"])]: anyValue() }),
      () => ({ [pick(TEXTS)]: anyValue(), k: anyValue() }),
      () => [anyValue(), anyValue()],
    ])();
  let before = "";
  for (let step = 0; step < count; step++) {
    if (step % 4 === 0 || !Object.keys(opened(before).at([]) ?? {}).length) before = pick(FILES);
    const outline = opened(before);
    let path = pick([...pathsIn(outline.at([]), [])]);
    const [old, action] = [outline.at(path), pick(["set", "add", "remove"])];
    if (action === "add") path = [...path, Array.isArray(old) ? old.length : pick(TEXTS)];
    const value = action === "remove" ? undefined : anyValue();
    const wanted = withValue(outline.at([]), path, value);
    let after: string;
    try {
      after = applied(before, (action === "remove" ? removeValue : setValue)(outline, path, value));
    } catch (cause) {
      throw new Error(`${JSON.stringify([path, value])} of\n${before}`, { cause });
    }
    yield { before, after, path, wanted };
    before = after;
  }
}
