/** From a request to a saved plan, and on to its apply. */
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { Schema } from "../../api/types";
import { start, useFollowed } from "./operations";

interface Begun {
  id: number;
  /** What was asked for, to tell when that has changed. */
  asked: string;
}

/**
 * A plan is offered only while `request` is the one that it was made for. Its apply is followed
 * here, unless `onApply` takes that over.
 */
export function useLaunching(
  stack: string,
  request: Omit<Schema<"Asked">, "kind">,
  onApply?: (begun: Begun) => void,
) {
  const asked = JSON.stringify([stack, request]);
  const [begun, setBegun] = useState<Begun>();
  const { data: operation, error } = useFollowed(begun?.id);
  const starting = useMutation({
    mutationFn: async (body: Schema<"Asked">) => ({ id: (await start(stack, body)).id, asked }),
    onSuccess: (started, { plan }) => (plan && onApply ? onApply : setBegun)(started),
  });
  const isOutdated = !!begun && begun.asked !== asked;
  const isPlan = operation?.kind === "plan";
  return {
    operation: isPlan && isOutdated ? undefined : operation,
    isOutdated,
    hasLostPlan: isPlan && isOutdated && operation.state === "succeeded",
    isBusy: starting.isPending || (!!begun && (operation ? !operation.ended_at : !error)),
    error: starting.error ?? error,
    plan: () => starting.mutate({ ...request, kind: "plan" }),
    apply:
      isPlan && operation.state === "succeeded" && !isOutdated
        ? () => starting.mutate({ kind: request.destroy ? "destroy" : "apply", plan: operation.id })
        : undefined,
  };
}
