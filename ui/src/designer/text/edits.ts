import type { Line } from "../../canvas/picture";
import type { Edit, Joint, Outline, Path, ResourceType, Types } from "../model";

const notYet = (): never => {
  throw new Error("This edit cannot be made yet.");
};

export const setValue: (outline: Outline, path: Path, value: unknown) => Edit[] = notYet;
export const removeValue: (outline: Outline, path: Path) => Edit[] = notYet;
export const removeResource: (outline: Outline, name: string) => Edit[] = notYet;
export const renameResource: (outline: Outline, name: string, newName: string) => Edit[] = notYet;
export const disconnect: (outline: Outline, line: Line) => Edit[] = notYet;
export const addResource: (
  outline: Outline,
  type: ResourceType,
  properties?: Record<string, unknown>,
) => { name: string; edits: Edit[] } = notYet;
export const joints: (
  outline: Outline,
  from: string,
  to: string,
  types: Types,
) => Promise<Joint[]> = notYet;
