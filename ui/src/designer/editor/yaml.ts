import { yaml } from "@codemirror/lang-yaml";
import { indentService } from "@codemirror/language";

/** The language's own rule does not go deeper after a key, and loses its way in broken text. */
const indentation = indentService.of((context, at) => {
  if (context.simulatedBreak !== at) return undefined;
  const { text } = context.lineAt(at, -1);
  if (/[[{,]\s*$/.test(text)) return undefined;
  const [indent, keyColumn] = [text.search(/\S|$/), text.search(/(?!- )\S|$/)];
  if (/(:|\s[|>][+-]?)\s*$/.test(text) && !/^\s*#/.test(text)) return keyColumn + context.unit;
  return text.includes(": ") ? keyColumn : indent;
});

export const yamlSupport = [yaml(), indentation];
