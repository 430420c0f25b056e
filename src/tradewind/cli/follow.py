"""Following a rollout to its end."""

import sys
import time
from collections.abc import Iterator
from typing import Any

import typer

from tradewind.cli.output import harmless, note, show, table
from tradewind.client import Api
from tradewind.errors import Unavailable

SERVER_PATIENCE_SECONDS = 300
REFRESH_SECONDS = 0.1
_ROWS_ON_SCREEN = 15
_BUSY = ("queued", "pending", "progressing")


def updates(api: Api, rollout_id: int) -> Iterator[Any]:
    """The rollout each time it changes. A server that restarts is waited for."""
    revision, lost_at = None, None
    while True:
        try:
            rollout = api.get("rollouts", rollout_id, after=revision)
        except Unavailable as error:
            if lost_at is None:
                lost_at = time.monotonic()
                note(f"{error}; trying again")
            if time.monotonic() - lost_at > SERVER_PATIENCE_SECONDS:
                raise
            time.sleep(0.5)
            continue
        revision, lost_at = rollout["revision"], None
        yield rollout
        if rollout["ended_at"]:
            return
        time.sleep(REFRESH_SECONDS)


def follow(api: Api, started: Any, *, output: str, no_wait: bool) -> None:
    """Exits with the rollout's result."""
    rollout_id = started["id"]
    if no_wait:
        return show(output, started, str(rollout_id))
    try:
        rollout = watch(api, rollout_id)
    except KeyboardInterrupt:
        note(f"Stopped following. The work goes on: see `tradewind rollout show {rollout_id}`.")
        raise typer.Exit(130) from None
    show(output, rollout, summary(rollout))
    if rollout["state"] == "succeeded":
        return None
    if output == "json":
        note(summary(rollout))
    if failed := [target for target in rollout["clusters"] if target["state"] == "failed"]:
        note(f"For more: tradewind logs {rollout['service']} {failed[0]['cluster']}")
    raise typer.Exit(1)


def watch(api: Api, rollout_id: int) -> Any:
    """Shows progress on stderr, and returns the rollout as it ended."""
    return (_draw if sys.stderr.isatty() else _narrate)(updates(api, rollout_id))


def summary(rollout: Any) -> str:
    subject = " ".join(filter(None, [rollout["kind"], rollout["service"], rollout["version"]]))
    outcome = ": ".join(filter(None, [rollout["state"], rollout["message"]]))
    return f"Rollout {rollout['id']} ({subject}) {outcome}"


def _narrate(changes: Iterator[Any]) -> Any:
    said: dict[str, str] = {}
    for rollout in changes:
        for target in rollout["clusters"]:
            line = ": ".join(filter(None, [target["cluster"], target["state"], target["message"]]))
            if said.get(target["cluster"]) != line:
                said[target["cluster"]] = line
                note(line)
    return rollout


def _draw(changes: Iterator[Any]) -> Any:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.text import Text

    with Live(console=Console(stderr=True), auto_refresh=False) as live:
        for rollout in changes:
            counts = rollout["counts"]
            total = sum(counts.values())
            done = total - sum(counts.get(state, 0) for state in _BUSY)
            rows = [
                [target["cluster"], target["state"], harmless(target["message"])]
                for target in rollout["clusters"][:_ROWS_ON_SCREEN]
            ]
            tally = ", ".join(f"{number:,} {state}" for state, number in counts.items())
            heading = Text(f"Wave {rollout['wave'] + 1} of {rollout['waves']}: {tally}")
            bar = ProgressBar(total=total or 1, completed=done, width=40)
            live.update(
                Group(heading, bar, Text(), table(["CLUSTER", "STATE", ""], rows)), refresh=True
            )
    return rollout
