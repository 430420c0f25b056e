import { Icon } from "../../components/Icon";
import { Failure } from "../../components/Notices";
import { count } from "../../lib/format";
import type { Check } from "../project/checking";
import type { Problem } from "./picture";

const LOOKS = { error: ["bad", "cross"], warning: ["warn", "warning"] } as const;

const errorsIn = ({ data }: Check) =>
  data?.problems.filter(({ severity }) => severity === "error").length ?? 0;

interface ProblemsProps {
  check: Check;
  onJump: (file: string, line: number) => void;
}

export function Problems({ check, onJump }: ProblemsProps) {
  const problems = check.data?.problems ?? [];
  const errors = errorsIn(check);
  const warnings = problems.length - errors;
  const counts = [errors && count(errors, "error"), warnings && count(warnings, "warning")];
  const [tone, icon] = errors
    ? LOOKS.error
    : warnings
      ? LOOKS.warning
      : (["good", "check"] as const);
  const keyOf = ({ file, line, message }: Problem) => `${file}:${line}:${message}`;
  return (
    <section className="problems" aria-label="Problems" aria-busy={check.isOutdated}>
      {check.error ? (
        <Failure error={new Error(`Not checked: ${check.error.message}`)} retry={check.retry} />
      ) : (
        <details open>
          <summary className={check.data ? tone : "quiet"}>
            <Icon name={check.data ? icon : "clock"} />
            {counts.filter(Boolean).join(", ") || (check.data ? "No problems" : "Checking…")}
          </summary>
          <ul>
            {problems.map((problem) => (
              <li key={keyOf(problem)} className={LOOKS[problem.severity][0]}>
                <button type="button" onClick={() => onJump(problem.file, problem.line)}>
                  <Icon name={LOOKS[problem.severity][1]} />
                  <span className="grow">{problem.message}</span>
                  <span className="note">
                    {problem.file}:{problem.line}
                  </span>
                </button>
              </li>
            ))}
          </ul>
        </details>
      )}
    </section>
  );
}
