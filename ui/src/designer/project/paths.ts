export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** The name of the file that a path in another file points to. */
export function beside(file: string, path: string) {
  const parts: string[] = [];
  for (const part of [...file.split("/").slice(0, -1), ...path.split(/[/\\]/)]) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return (file.startsWith("/") ? "/" : "") + parts.join("/");
}

const LONGEST_PATH = 400;
// What comes before and after a value, in YAML or JSON.
const OPENS = /["']|[[,:]\s*|(?<=^|\s)(?:-|[!&]\S+)\s+|^\s*(?=[^-\s]|$)/g;
const CLOSES = /^(?:["']|\s*(?:[,\]}]|$)|\s+#)/;

/** Whether the text of a file has a value that is a path to the one with that name. */
export function mentions(file: { name: string; text: string }, name: string) {
  const [{ text }, base] = [file, baseName(name)];
  for (let at = text.indexOf(base); base && at >= 0; at = text.indexOf(base, at + 1)) {
    const end = at + base.length;
    const [after = ""] = text.slice(end, end + LONGEST_PATH).split("\n", 1);
    const before =
      text
        .slice(Math.max(at - LONGEST_PATH, 0), at)
        .split("\n")
        .at(-1) ?? "";
    if (!CLOSES.test(after) || /^\s*#/.test(before)) continue;
    for (const { index, 0: opening } of before.matchAll(OPENS)) {
      if (beside(file.name, before.slice(index + opening.length) + base) === name) return true;
    }
  }
  return false;
}
