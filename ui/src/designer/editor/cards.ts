import type { Field, ResourceType } from "../model";
import { plain, splitAtCode } from "./prose";

/** What is shown about a word, on hover and beside its completion. */
export interface Card {
  title: string;
  facts: (string | false | undefined)[];
  description?: string | undefined;
}

const MOST_VALUES = 12;
const KINDS = { boolean: "true or false", any: "any value" };
const CHANGES = {
  always: "A change replaces the resource",
  maybe: "A change may replace the resource",
  never: "Changes in place",
  unknown: "The plan shows whether a change replaces the resource",
};

export function kindOf({ kind = "any", item }: Field): string {
  if (item?.kind && item.kind !== "any") return `${kind} of ${kindOf(item)}`;
  return kind === "boolean" || kind === "any" ? KINDS[kind] : kind;
}

const listed = (values: string[]) =>
  values.slice(0, MOST_VALUES).join(", ") + (values.length > MOST_VALUES ? ", …" : "");

export function cardOfField(title: string, field: Field, isProperty: boolean): Card {
  const allowed = field.allowed ?? field.item?.allowed ?? [];
  return {
    title,
    description: field.description,
    facts: [
      `${field.required ? "Required" : "Optional"}, ${kindOf(field)}`,
      allowed.length > 0 && `One of ${listed(allowed)}`,
      field.default != null && `By default ${JSON.stringify(field.default)}`,
      isProperty && CHANGES[field.replaces ?? "never"],
    ],
  };
}

export function cardOfType(title: string, type: ResourceType | undefined): Card {
  if (!type) return { title, facts: ["The server has no description of this type"] };
  const fields = Object.entries(type.properties.fields ?? {});
  const required = fields.flatMap(([name, field]) => (field.required ? name : []));
  const attributes = Object.keys(type.attributes ?? {});
  return {
    title,
    description: type.description,
    facts: [
      required.length > 0 && `Requires ${listed(required)}`,
      attributes.length > 0 && `Attributes: ${listed(attributes)}`,
      type.objection && `Note: ${type.objection}`,
    ],
  };
}

export function drawn({ title, facts, description }: Card) {
  const card = element("div", "card");
  if (title) card.append(element("b", "", title));
  card.append(element("p", "facts", facts.filter(Boolean).join("\n")));
  if (description) {
    const parts = splitAtCode(plain(description));
    const paragraph = card.appendChild(element("p", "description"));
    paragraph.append(...parts.map((part, at) => (at % 2 ? element("code", "", part) : part)));
  }
  return card;
}

const element = (tag: string, className: string, textContent = "") =>
  Object.assign(document.createElement(tag), { className, textContent });
