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

interface Options {
  /** One that was begun elsewhere. It is followed until another is begun here. */
  running?: number | undefined;
  onApplying?: (id: number) => void;
}

/** A plan is offered only while `request` is the one that it was made for. */
export function useLaunching(
  stack: string,
  request: Omit<Schema<"Asked">, "kind">,
  { running, onApplying }: Options,
) {
  const asked = JSON.stringify([stack, request]);
  const [begun, setBegun] = useState<Begun>();
  const id = begun?.id ?? running;
  const { data: operation, error } = useFollowed(id);
  const starting = useMutation({
    mutationFn: async (body: Schema<"Asked">) => ({ id: (await start(stack, body)).id, asked }),
    onSuccess: (started, { plan }) => {
      setBegun(started);
      if (plan) onApplying?.(started.id);
    },
  });
  const isOutdated = !!begun && begun.asked !== asked;
  const isPlan = operation?.kind === "plan";
  return {
    operation: isPlan && isOutdated ? undefined : operation,
    isOutdated,
    isBegunHere: !!begun,
    hasLostPlan: isPlan && isOutdated && operation.state === "succeeded",
    isBusy: starting.isPending || (!!id && (operation ? !operation.ended_at : !error)),
    error: starting.error ?? error,
    plan: () => starting.mutate({ ...request, kind: "plan" }),
    apply:
      isPlan && operation.state === "succeeded" && !isOutdated
        ? () => starting.mutate({ kind: request.destroy ? "destroy" : "apply", plan: operation.id })
        : undefined,
  };
}
