import { useState } from "react";
import type { Field, Path } from "../model";
import { functionOf, itemsOf, keysOf } from "../text/data";
import { Adder } from "./Adder";
import { useForm } from "./context";
import { Row } from "./Row";
import { matches } from "./values";

// An object with no more fields than this shows them all.
export const FEW = 8;

const ARGUMENTS = new Map(
  Object.entries({
    "Fn::Sub": ["Text", "Variables"],
    "Fn::Join": ["Separator", "Values"],
    "Fn::If": ["Condition", "If true", "If false"],
    "Fn::Select": ["Index", "List"],
    "Fn::Split": ["Separator", "Text"],
    "Fn::FindInMap": ["Mapping", "First key", "Second key"],
    "Fn::Cidr": ["Block", "Count", "Bits"],
    join: ["Values", "Separator"],
    token: ["Text", "Separators", "Index"],
  }),
);

/** Without what would only repeat its list's or its map's remarks. */
const itemOf = ({ item, replaces }: Field): Field => ({
  ...item,
  description: undefined,
  replaces: item?.replaces === replaces ? undefined : item?.replaces,
});

interface PartsProps {
  path: Path;
  field: Field;
  label: string;
  filter: string;
}

/** The rows inside a list, a map or a function. */
export function Parts(props: PartsProps) {
  const { path, field, filter } = props;
  const { outline } = useForm();
  const value = outline.at(path);
  if (functionOf(value, outline.syntax))
    return <Row path={path} field={{}} label="Of" sort="argument" />;
  if (!Array.isArray(value) && (value != null || field.kind !== "list"))
    return <Members {...props} />;
  const names = ARGUMENTS.get(`${path.at(-1)}`);
  if (names?.length === itemsOf(value).length)
    return names.map((name, at) => (
      <Row key={name} path={[...path, at]} field={{}} label={name} sort="argument" />
    ));
  const item = itemOf(field);
  return (
    <>
      {[...itemsOf(value).keys()].map((at) => (
        <Row
          key={at}
          path={[...path, at]}
          field={item}
          label={`Item ${at + 1}`}
          sort="item"
          filter={filter}
        />
      ))}
      <Adder {...props} item={field.item ?? {}} isList />
    </>
  );
}

function Members({ path, field, label, filter }: PartsProps) {
  const { outline, showsAll, edit } = useForm();
  const [value, fields] = [outline.at(path), field.fields ?? {}];
  const [written, declared] = [keysOf(value), Object.keys(fields)];
  const [isWhole, setWhole] = useState(false);
  // A row that is emptied stays, as the user may be typing in it.
  const [seen, setSeen] = useState(written.length ? written : declared.slice(0, FEW));
  if (written.some((key) => !seen.includes(key))) setSeen([...seen, ...written]);

  const isFound = (key: string) => matches(filter, key, outline.at([...path, key]), fields[key]);
  const isShown = (key: string) =>
    filter
      ? isFound(key)
      : showsAll ||
        isWhole ||
        declared.length <= FEW ||
        fields[key]?.required ||
        seen.includes(key);
  const shown = declared
    .filter(isShown)
    .sort((a, b) => Number(!fields[a]?.required) - Number(!fields[b]?.required));
  const others = written.filter((key) => !declared.includes(key));
  // A single block of Terraform's may be written without its list.
  if (field.kind === "list" && field.item?.fields)
    return <Members {...{ path, label, filter }} field={field.item} />;
  const item = field.item ? itemOf(field) : { replaces: field.replaces };
  return (
    <>
      {shown.map((key) => (
        <Row
          key={key}
          path={[...path, key]}
          field={fields[key] ?? {}}
          label={key}
          sort="property"
          filter={filter}
        />
      ))}
      {/* By their places, so that one whose key is changed keeps the focus. */}
      {[...others.entries()].map(
        ([at, key]) =>
          isFound(key) && (
            <Row
              key={at}
              path={[...path, key]}
              field={item}
              label={key}
              sort="entry"
              filter={filter}
            />
          ),
      )}
      {filter && !shown.length && !others.some(isFound) && (
        <p className="note">No property matches.</p>
      )}
      {!filter && shown.length < declared.length && (
        <button
          type="button"
          className="more"
          onClick={() => {
            setWhole(true);
            edit([], [...path, declared.find((key) => !isShown(key)) ?? ""]);
          }}
        >
          Show {declared.length - shown.length} more
        </button>
      )}
      {!filter && (field.is_open || !declared.length) && (
        <Adder {...{ path, label }} item={field.item ?? {}} />
      )}
    </>
  );
}
