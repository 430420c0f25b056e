import { Link } from "wouter";
import { Outward } from "../../components/Text";
import { to } from "../../lib/address";
import { webAddress } from "../../lib/repository";
import type { Attempt } from "./progress";

/** A job system chooses the address, so only the web's, a rollout's or a stack's is a link. */
export function BuildLink({ of: { kind, url, ref } }: { of: Attempt }) {
  if (kind === "call" && /^\d+$/.test(ref)) return <Link href={to.run(Number(ref))}>Run</Link>;
  if (/^\/rollouts\/\d+$/.test(url)) return <Link href={url}>Rollout</Link>;
  if (/^\/stacks\/\w[\w.-]*\/operations\/\d+$/.test(url)) return <Link href={url}>Stack</Link>;
  const href = webAddress(url)?.href;
  return href && <Outward href={href}>Build</Outward>;
}
