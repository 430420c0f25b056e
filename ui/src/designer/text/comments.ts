import { indentAt, lineStart } from "./layout";
import type { Entry } from "./tree";

// It may be a part of the template that was put aside.
const KEYED = /#\s*(- )?[\w.:-]+:(\s|$)/;

/** Where the comment lines begin that are directly above an entry, and indented as it is. */
function commentAbove(text: string, { from }: Entry) {
  const lead = `${indentAt(text, from)}#`;
  let start = lineStart(text, from);
  while (/[\r\n]/.test(text.charAt(start - 1))) {
    const above = lineStart(text, start - (text.endsWith("\r\n", start) ? 2 : 1));
    if (!text.startsWith(lead, above)) break;
    start = above;
  }
  return { start, comment: text.slice(start, lineStart(text, from)) };
}

/** Where it begins with a comment of its own. One that may head those after it too is not. */
export function startWithComment(text: string, entry: Entry, next: Entry | undefined) {
  const { start, comment } = commentAbove(text, entry);
  const isNamed = comment.split(/[^\w-]+/).some((word) => word === entry.key?.text);
  const isOwn = isNamed || !next || !!commentAbove(text, next).comment;
  return comment && isOwn && !KEYED.test(comment) ? start : entry.from;
}
