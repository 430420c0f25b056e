// Schemas' descriptions are in Markdown, of which only code keeps a look of its own.
const LINK = /\[([^\]]*)\]\(http[^)]*\)/g;
const EMPHASIS = /(?<![\w*`])(\*\*?)(\w[^*`\n]*)\1(?![\w*`])/g;
// Terraform's marks for a note or a warning.
const CALLOUT = /(?<=^|\n|\. )[ \t]*[-~!]> /g;

export const plain = (markdown: string) =>
  markdown.trim().replace(LINK, "$1").replace(EMPHASIS, "$2").replace(CALLOUT, "");

/** Every second part is code. */
export const splitAtCode = (text: string) => text.split(/`+([^`]+)`+/);
