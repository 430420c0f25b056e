import { Link } from "wouter";
import { useGet } from "../../api/reading";
import { Banner } from "../../components/Notices";

const NAMED = 3;

/** What a stale cluster or account has gained is in no row, so an answer must say that it may lack some. */
export function Gaps({ account }: { account?: string | undefined }) {
  const query = { stale: true, account, limit: NAMED + 1 };
  const stale = useGet("/inventory/freshness", { query }).data ?? [];
  const names = stale.map((one) => (one.account ? `the account ${one.location}` : one.location));
  if (!names.length) return null;
  return (
    <Banner tone="warn" icon="warning">
      What is known of {names.slice(0, NAMED).join(", ")}
      {names.length > NAMED && " and others"} is{" "}
      <Link href="/inventory/freshness?stale=true">stale</Link>, so this may be incomplete.
    </Banner>
  );
}
