import { useEffect, useRef, useState } from "react";
import { api, bodyOf } from "../../api/client";
import type { Schema } from "../../api/types";
import type { Values } from "../../pages/stacks/ParameterFields";

type Template = Schema<"TemplateFiles">;

interface Outcome {
  data: Schema<"CheckedTemplate"> | undefined;
  error?: Error;
  /** What it is about. */
  template?: Template;
  given?: string;
}

export type Check = ReturnType<typeof useCheck>;

const PAUSE_MS = 300;

/** The server's word on a template. What it last said stays until it has spoken again. */
export function useCheck(template: Template | undefined, values: Values = {}) {
  const [outcome, setOutcome] = useState<Outcome>({ data: undefined });
  const [tries, setTries] = useState(0);
  const hasAsked = useRef(false);
  const given = JSON.stringify(values);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another try asks again
  useEffect(() => {
    if (!template) return;
    const asking = new AbortController();
    const { signal } = asking;
    const ask = async () => {
      hasAsked.current = true;
      try {
        const body = { template, parameters: JSON.parse(given) };
        const now = await bodyOf(api.POST("/templates/check", { body, signal }));
        if (signal.aborted) return;
        // A text that cannot be read has not lost its parameters or its resources.
        setOutcome(({ data: before }) => ({
          data: now.resources ? now : { ...before, problems: now.problems },
          template,
          given,
        }));
      } catch (error) {
        if (!signal.aborted)
          setOutcome(({ data }) => ({ data, error: error as Error, template, given }));
      }
    };
    const pause = setTimeout(ask, hasAsked.current ? PAUSE_MS : 0);
    return () => {
      clearTimeout(pause);
      asking.abort();
    };
  }, [template, given, tries]);
  return {
    ...outcome,
    isOutdated: outcome.template !== template || outcome.given !== given,
    retry: () => setTries(tries + 1),
  };
}
