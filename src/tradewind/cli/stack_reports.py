"""Following a stack's operation, and putting plans into words."""

import json
import sys
import time
from collections import Counter
from typing import Any

import typer

from tradewind.cli.output import count, harmless, note, show
from tradewind.client import Api
from tradewind.errors import Unavailable

# How long a server may be away, as for a restart, before following ends.
AWAY_SECONDS = 120
_SIGNS = {
    "create": "+",
    "update": "~",
    "replace": "+/-",
    "import": "<",
    "delete": "-",
    "forget": ">",
}
_FATES = {"snapshot": "deleted after a snapshot", "retained": "retained", "deleted": "deleted"}
_COLOURS = {"failed": "red", "uncertain": "yellow", "kept": "yellow"}
_COLOURS |= dict.fromkeys(["created", "updated", "replaced", "imported", "deleted"], "green")
_PHASES = {"queued": "Waiting for the stack's earlier operations", "rolling_back": "Rolling back"}
ENDINGS = {
    "succeeded": "succeeded",
    "failed": "failed",
    "uncertain": "has left a resource uncertain",
}
ENDINGS |= {
    state: f"was {state.replace('_', ' ')}" for state in ("rolled_back", "refused", "cancelled")
}
_LONGEST_VALUE = 2000


def follow(api: Api, started: Any) -> Any:
    """Returns the operation as it ended."""
    number, after, state, began, heard_at = (
        started["id"],
        0,
        "queued",
        time.monotonic(),
        time.monotonic(),
    )
    try:
        while True:
            try:
                found = api.get("stack-operations", number, "progress", after=after, state=state)
            except Unavailable:
                if time.monotonic() - heard_at > AWAY_SECONDS:
                    raise
                time.sleep(0.5)
                continue
            heard_at = time.monotonic()
            if lines := [_line(entry, heard_at - began) for entry in found["entries"]]:
                print("\n".join(lines), file=sys.stderr, flush=True)
                after = found["entries"][-1]["id"]
            if found["is_over"]:
                return api.get("stack-operations", number)
            if found["state"] in _PHASES and (found["state"] != state or state == "queued"):
                note(_PHASES[found["state"]])
            state = found["state"]
            if lines:  # or each entry would be a request
                time.sleep(min((heard_at - began) / 50, 0.2))
    except KeyboardInterrupt:
        note(
            f"No longer following. Operation {number} goes on; "
            f"see `tradewind stack show {started['stack']}`."
        )
        raise


def conclude(ended: Any, output: str, text: str) -> None:
    """Prints the text if it succeeded, and else fails."""
    for warning in ended["warnings"]:
        note(f"warning: {warning}")
    show(output, ended, text * (ended["state"] == "succeeded"))
    if ended["state"] != "succeeded":
        note(f"error: the {ended['kind']} of {ended['stack']} {ENDINGS[ended['state']]}:")
        note(ended["message"])
        raise typer.Exit(1)


def plan_text(plan: Any) -> str:
    lines = [line for change in plan["changes"] for line in _resource(change)]
    for title, changes in [
        ("Outputs", plan["output_changes"]),
        ("The stack", plan["stack_changes"]),
    ]:
        lines += [title, *map(_change, changes)] if changes else []
    return "\n".join([*lines, summary(plan)])


def summary(plan: Any) -> str:
    if not plan["changes"]:
        return f"No changes to {count(plan['unchanged'], 'resource')}."
    actions = Counter(change["action"] for change in plan["changes"])
    parts = [f"{n:,} {'to ' * (action in _SIGNS)}{action}" for action, n in actions.items()]
    return f"{', '.join(parts)}; {plan['unchanged']:,} unchanged."


def outputs_text(outputs: dict[str, Any]) -> list[str]:
    return [f"{name}: {v if isinstance(v, str) else json.dumps(v)}" for name, v in outputs.items()]


def _resource(change: Any) -> list[str]:
    action = change["action"]
    head = f"{_SIGNS.get(action, '!')} {action} {change['name']} ({change['type']}) {change['id']}"
    notes = [change["message"]]
    if change["replaced_because"]:
        notes.append(f"a change of {', '.join(change['replaced_because'])} needs a new one")
    if change["fate"] and (action, change["fate"]) != ("delete", "deleted"):
        notes.append(
            f"{'the old one' if action == 'replace' else 'it'} is {_FATES[change['fate']]}"
        )
    return [
        head.rstrip(),
        *(f"    # {text}" for text in notes if text),
        *map(_change, change["changes"]),
    ]


def _change(one: Any) -> str:
    before = "" if one["before"] is None else f"{_value(one['before'])} -> "
    return f"    {one['path']}: {before}{_value(one['after'])}"


def _value(value: Any) -> str:
    if value in (None, "(known after apply)", "(hidden)"):
        return value or "(none)"
    text = json.dumps(value, ensure_ascii=False)
    return (
        text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}... (-o json has it all)"
    )


def _line(entry: Any, seconds: float) -> str:
    state = f"{entry['state']:<9}"
    if sys.stderr.isatty() and entry["state"] in _COLOURS:
        state = typer.style(state, fg=_COLOURS[entry["state"]])
    return (
        f"{seconds:6.1f}s  {state} " + harmless(f"{entry['resource']}  {entry['message']}").rstrip()
    )
