import type { Edit, Outline, Path, Resource } from "../model";
import { verified } from "./changing";
import { itemsOf, keysOf, type Mapping, valueAt, withValue } from "./data";
import { ordered, splice } from "./layout";
import { type Link, linksIn } from "./links";
import { entryAt } from "./meaning";
import { SUBSTITUTED } from "./mentions";
import { isRepeated, patternOf, resourceNamed, VARIABLE } from "./resources";
import { type Style, styleOf } from "./style";
import { resolved, type Scalar } from "./tree";
import { scalarText } from "./writing";

function respelled(text: string, node: Scalar, value: string, style: Style) {
  // Only outside brackets can it have had a brace without quotes.
  const mayBeInFlow = !!node.style || !node.text.includes("{");
  return splice(text, node.start, node.to, scalarText(value, style, mayBeInFlow, node.style));
}

function withKey(outline: Outline, data: unknown, path: Path, name: string): [unknown, Edit] {
  const [parent, key] = [path.slice(0, -1), entryAt(outline.tree, path)?.key];
  if (!key) throw new Error(`There is no ${path.at(-1)}.`);
  if (outline.at([...parent, name]) !== undefined) throw new Error(`There is already a ${name}.`);
  const entries = Object.entries(valueAt(data, parent) as Mapping);
  const renamed = entries.map(([one, value]) => [one === path.at(-1) ? name : one, value]);
  const edit = respelled(outline.text, key, name, styleOf(outline));
  return [withValue(data, parent, Object.fromEntries(renamed)), edit];
}

/** Of any map. The value stays as it is written. */
export function renameKey(outline: Outline, path: Path, name: string) {
  if (name === path.at(-1)) return [];
  const [wanted, edit] = withKey(outline, outline.at([]), path, name);
  return verified(outline, wanted, [edit]);
}

function checkName(outline: Outline, resource: Resource, name: string) {
  const variablesOf = (one: string) =>
    isRepeated(resource) ? (one.match(VARIABLE) ?? []).join(", ") : "";
  const variables = variablesOf(String(resource.path.at(-1)));
  if (variablesOf(name) !== variables)
    throw new Error(`A loop repeats this, so its name must keep ${variables}.`);
  if (!/^[\w-]{1,255}$/.test(variables ? name.replace(VARIABLE, "x") : name))
    throw new Error("A name has up to 255 letters, digits, '_' and '-'.");
  if (outline.resources.some((one) => one.name === name))
    throw new Error(`There is already a resource ${name}.`);
  if (
    outline.syntax === "tosca"
      ? /^(SELF|HOST|SOURCE|TARGET)$/.test(name)
      : outline.parameters.includes(name)
  )
    throw new Error(`${name} already means something else in this template.`);
}

export function renameResource(outline: Outline, name: string, newName: string): Edit[] {
  if (name === newName) return [];
  const resource = resourceNamed(outline, name);
  checkName(outline, resource, newName);
  const [{ text, tree }, style] = [outline, styleOf(outline)];
  // By where they begin, as aliases lead to one text from many places.
  const edits = new Map<number, Edit>();
  let data = outline.at([]);
  for (const link of linksIn(outline).filter((one) => one.target === resource)) {
    const [, ...filling] = patternOf(resource).exec(link.name) ?? [];
    const to = newName.replace(VARIABLE, (variable) => filling.shift() ?? variable);
    const entry = entryAt(tree, link.path);
    const node = entry && resolved(entry.value);
    if (node?.kind !== "scalar") continue;
    const old = String(outline.at(link.path));
    if (link.isSubstituted) {
      if (keysOf(itemsOf(outline.at(link.path.slice(0, -1)))[1]).includes(to))
        throw new Error(`${to} is already a variable of a Sub that uses ${name}.`);
      data = withValue(data, link.path, substituted(String(valueAt(data, link.path)), link, to));
      for (const found of text.slice(node.start, node.to).matchAll(SUBSTITUTED)) {
        const from = node.start + found.index + found[0].indexOf(link.name);
        if (found[1] === link.name)
          edits.set(from, splice(text, from, from + link.name.length, to));
      }
    } else {
      const at = link.role === "label" ? old.lastIndexOf(link.name) : 0;
      const value = old.slice(0, at) + to + old.slice(at + link.name.length);
      data = withValue(data, link.path, value);
      edits.set(node.start, respelled(text, node, value, style));
    }
  }
  const [wanted, edit] = withKey(outline, data, resource.path, newName);
  return verified(outline, wanted, ordered([edit, ...edits.values()]));
}

const substituted = (text: string, { name }: Link, to: string) =>
  text.replace(SUBSTITUTED, (all, found) => (found === name ? all.replace(name, () => to) : all));
