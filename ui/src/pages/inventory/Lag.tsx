import type { Schema } from "../../api/types";
import { None, Noted } from "../../components/Text";
import { capitalised } from "../../lib/format";

type Freshness = Schema<"Freshness">;

const CAUSES: Record<Exclude<Freshness["cause"], "" | undefined>, string> = {
  left: "Left its organization",
  role: "Cannot assume the role",
  denied: "Access is denied",
  throttled: "Throttled by AWS",
  failing: "Reads are failing",
  unread: "Not read yet",
  overdue: "Overdue",
  queue: "Trouble with its queue",
  event_waiting: "An event awaits its read",
  no_events: "No events heard",
};

export function Lag({ cause, reason }: Freshness) {
  if (!cause) return capitalised(reason) || <None />;
  return <Noted note={reason}>{CAUSES[cause]}</Noted>;
}
