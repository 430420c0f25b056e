import { plain } from "../../lib/format";
import { outlineOf } from "../text/outline";

const FOLDER = "/examples/stacks/";
const TEXTS = import.meta.glob<string>("../../../../examples/stacks/**/*.yaml", {
  query: "?raw",
  import: "default",
  eager: true,
});

export type Example = ReturnType<typeof examples>[number];

/** Each is a file, or a folder with a `main.yaml`. */
export function examples() {
  const all = Object.entries(TEXTS).map(([path, text]) => {
    const [first = "", ...rest] = path.slice(path.indexOf(FOLDER) + FOLDER.length).split("/");
    return { example: first, name: rest.join("/") || first, text };
  });
  return [...Map.groupBy(all, (one) => one.example)].map(([example, parts]) => {
    const files = Object.fromEntries(parts.map(({ name, text }) => [name, text]));
    const main = example in files ? example : "main.yaml";
    const outline = outlineOf(files[main] ?? "", main);
    const isTosca = outline?.syntax === "tosca";
    return {
      name: example.replace(/\.yaml$/, ""),
      syntax: isTosca ? "TOSCA" : "CloudFormation",
      description: plain(outline?.at([isTosca ? "description" : "Description"]) ?? ""),
      template: { main, files },
    };
  });
}
