/** Starting an operation, and following it to its end. */
import { useEffect, useState } from "react";
import { isLasting } from "../../api/cache";
import { api, bodyOf } from "../../api/client";
import type { Schema } from "../../api/types";
import { useBusy } from "../../lib/busy";
import { sleep } from "../../lib/clock";

export type Entry = Schema<"ProgressEntry">;
export type Followed = Schema<"OperationView"> & { entries: Entry[] };

// So that a large stack is drawn a few times a second, and not for each entry.
const REST_MS = 150;
const RETRY_MS = 2000;

export const start = (stack: string, body: Schema<"Asked">) =>
  bodyOf(api.POST("/stacks/{stack}/operations", { params: { path: { stack } }, body }));

export const cancel = (operation_id: number) =>
  api.POST("/stack-operations/{operation_id}/cancel", { params: { path: { operation_id } } });

export const changesThings = ({ kind }: { kind: string }) => ["apply", "destroy"].includes(kind);

/** What has happened since. Given the state that was seen last, it waits for something to. */
export function progressOf(
  operation_id: number,
  seen: Entry[],
  signal: AbortSignal,
  state?: Followed["state"],
) {
  const params = { path: { operation_id }, query: { after: seen.at(-1)?.id, state } };
  return bodyOf(api.GET("/stack-operations/{operation_id}/progress", { params, signal }));
}

async function advance(id: number, known: Followed | undefined, signal: AbortSignal) {
  const seen = known?.entries ?? [];
  const { state, entries, is_over } = await progressOf(id, seen, signal, known?.state);
  const params = { path: { operation_id: id } };
  const view =
    known?.state === state
      ? known
      : await bodyOf(api.GET("/stack-operations/{operation_id}", { params, signal }));
  return { data: { ...view, entries: [...seen, ...entries] }, isOver: is_over };
}

interface Report {
  id?: number;
  data?: Followed | undefined;
  error?: Error;
}

async function follow(id: number, signal: AbortSignal, report: (report: Report) => void) {
  let data: Followed | undefined;
  for (let isOver = false; !isOver && !signal.aborted;) {
    try {
      ({ data, isOver } = await advance(id, data, signal));
      report({ id, data });
      await sleep(REST_MS);
    } catch (error) {
      if (signal.aborted) return;
      report({ id, data, error: error as Error });
      if (isLasting(error as Error)) return;
      await sleep(RETRY_MS);
    }
  }
}

export function useFollowed(id: number | undefined) {
  const [last, setLast] = useState<Report>({});
  useEffect(() => {
    if (!id) return;
    const following = new AbortController();
    void follow(id, following.signal, setLast);
    return () => following.abort();
  }, [id]);
  const { data, error } = last.id === id ? last : ({} as Report);
  useBusy(!!id && !data && !error);
  return { data, error };
}
