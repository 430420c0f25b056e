import type { Outline, Path } from "../model";

export type Mapping = Record<string, unknown>;

export const isMapping = (value: unknown): value is Mapping =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const keysOf = (value: unknown) => (isMapping(value) ? Object.keys(value) : []);
export const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

const child = (value: unknown, step: Path[number]) =>
  typeof value === "object" && value !== null && Object.hasOwn(value, step)
    ? (value as Mapping)[step]
    : undefined;

export const valueAt = (data: unknown, path: Path) => path.reduce(child, data);

export const startsWith = (path: Path, start: Path) => start.every((one, at) => path[at] === one);

export function same(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (!one || !other || typeof one !== "object" || typeof other !== "object") return false;
  const keys = Object.keys(one);
  return (
    Array.isArray(one) === Array.isArray(other) &&
    keys.length === Object.keys(other).length &&
    keys.every((key) => same(child(one, key), child(other, key)))
  );
}

/** A copy that shares all else. Undefined removes what is there. */
export function withValue(data: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  if (value === undefined && valueAt(data, [step, ...rest]) === undefined) return data;
  const inner = withValue(child(data, step), rest, value);
  if (typeof step === "number")
    return itemsOf(data).toSpliced(step, 1, ...(inner === undefined ? [] : [inner]));
  const copy = { ...(isMapping(data) ? data : {}), [step]: inner };
  if (inner === undefined) delete copy[step];
  return copy;
}

const FUNCTIONS = {
  cloudformation: /^(Ref|Fn::(?!ForEach::).+)$/,
  tosca:
    /^(get_(input|property|attribute|nodes_of_type)|concat|join|token|tradewind\.(merge|pairs|bytes|each))$/,
};

/** The name of the function that a value is. */
export function functionOf(value: unknown, syntax: Outline["syntax"]) {
  const [name, other] = keysOf(value);
  return name && other === undefined && FUNCTIONS[syntax].test(name) ? name : undefined;
}
