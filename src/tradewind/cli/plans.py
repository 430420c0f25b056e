"""Printing a rollout's plan."""

from typing import Any

from tradewind.cli.output import count, some
from tradewind.documents.durations import spelled

_WAVES_SHOWN = 30


def plan_lines(planned: Any) -> list[str]:
    """Of a rollout, or of a diff."""
    waves = planned["waves"]
    if planned.get("kind") == "release":
        return [f"Step {step['number']}: {step['label']}{_checks(step)}" for step in waves]
    lines, groups = [], {wave["group"]: wave for wave in waves}
    for wave in waves[:_WAVES_SHOWN]:
        where = f"{wave['group']}, {wave['label']}" if len(groups) > 1 else wave["label"]
        names = wave["clusters"]
        parts = [
            f"after {'compulsory ' * bool(wave['compulsory'])}approval, " * wave["approval"]
            + count(wave["size"], "cluster"),
            f" ({some(names, 5)})" if names and len(names) == wave["size"] else "",
            f", {wave['concurrency']} at a time" if wave["concurrency"] else "",
            f", then a bake of {spelled(wave['bake_seconds'])}" if wave["bake_seconds"] else "",
            _checks(wave),
        ]
        lines.append(f"Wave {wave['number']} ({where}): {''.join(parts)}")
    if len(waves) > _WAVES_SHOWN:
        lines.append(f"... and {count(len(waves) - _WAVES_SHOWN, 'more wave')}; see -o json")
    rules: dict[str, list[str]] = {}
    for name, last in groups.items():
        if last["size"]:
            rules.setdefault(_failure_rule(last), []).append(name)
    lines += [
        f"In {some(names)}: {rule}" if len(rules) > 1 else rule for rule, names in rules.items()
    ]
    return [*lines, *planned["notes"]]


def _failure_rule(wave: Any) -> str:
    result = "rolls it back" if wave["on_failure"] == "rollback" else "halts it"
    if tolerated := wave["max_failures"]:
        return f"A failure in the first wave, or more than {tolerated} in all, {result}."
    return f"A failure {result}."


def _checks(wave: Any) -> str:
    return f"; checks: {some(wave['checks'])}" if wave["checks"] else ""
