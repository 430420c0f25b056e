import { createContext, use, useState } from "react";
import type { Edit, Outline, Path, Resource, Types } from "../model";
import type { Placed } from "./problems";

export interface Form {
  outline: Outline;
  resource: Resource;
  types: Types;
  problems: Placed[];
  showsAll: boolean;
  /** Once it is made, the focus goes to the row at `focus`, or the nearest one around it. */
  edit: (edits: Edit[], focus?: Path) => void;
}

export const FormContext = createContext<Form | undefined>(undefined);

export function useForm() {
  const form = use(FormContext);
  if (!form) throw new Error("A field is outside its form.");
  return form;
}

/** An edit may be refused. Gives the reason, and a function that tries one and says if it went. */
export function useAttempt() {
  const [refusal, setRefusal] = useState<string>();
  function attempt(action: () => void) {
    try {
      action();
      setRefusal(undefined);
      return true;
    } catch (error) {
      setRefusal(error instanceof Error ? error.message : String(error));
      return false;
    }
  }
  return [refusal, attempt] as const;
}

export type Attempt = ReturnType<typeof useAttempt>[1];
