"""The language of pipeline scripts. This file runs in the sandbox, ahead of each script.

A script needs no import. With `from tradewind.script import *`, an editor completes and checks it.
"""

from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypedDict, Unpack

    class Options(TypedDict, total=False):
        """What every step takes."""

        retries: int | Literal["until success"]
        backoff: str
        timeout: str
        optional: bool


__all__ = [
    "Run",
    "Step",
    "Waiting",
    "after",
    "concurrency",
    "ended",
    "failed",
    "job",
    "schedule",
    "start",
    "succeeded",
]
_handlers: list[Any] = []
_throttle: dict[str, Any] = {}


class Step:
    """One that has ended. `step["x"]` is `step.result["x"]`."""

    def __init__(self, known: dict[str, Any]) -> None:
        self.name: str = known["name"]
        self.state: Literal["succeeded", "failed"] = known["state"]
        self.message: str = known["message"]
        self.url: str = known["url"]
        self.attempts: int = known["attempts"]
        self.params: dict[str, Any] = known["params"]
        self.result: Any = known["result"]
        self.members: list[Step] = [Step(member) for member in known["members"]]

    def __getitem__(self, key: str) -> Any:
        return self.result[key]


class Waiting:
    """A run that waits for its turn."""

    def __init__(self, id: int, event: Any) -> None:
        self.id = id
        self.event = event


class Run:
    """What a handler asks for begins when it returns. If it raises an error, nothing does."""

    def __init__(self, known: dict[str, Any]) -> None:
        self.id: int = known["id"]
        self.pipeline: str = known["pipeline"]
        self.config: dict[str, Any] = known["config"]
        self.state: dict[str, Any] = known["state"]
        self._orders: list[dict[str, Any]] = []
        self._ending: list[str] | None = None

    def job(
        self,
        name: str,
        target: str,
        params: dict[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> None:
        """`target` is a connection's name and the job's path, like `jenkins/app/build`."""
        self._order("job", name, options, job(target, params))

    def jobs(self, name: str, jobs: list[dict[str, Any]], **options: Unpack[Options]) -> None:
        """Runs several, each made by `job`, as one step. Each is retried and timed by itself."""
        self._order("jobs", name, options, {"jobs": list(jobs)})

    def wait(
        self,
        name: str,
        channel: str,
        match: dict[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> None:
        """Waits for an event, since the run's own, that has these values at these dotted paths."""
        self._order("wait", name, options, {"channel": channel, "match": match or {}})

    def approval(
        self,
        name: str,
        approvers: list[str] | None = None,
        question: str = "",
        **options: Unpack[Options],
    ) -> None:
        """Waits for someone in one of these teams, by default the owners, to approve or reject."""
        self._order("approval", name, options, {"approvers": approvers or [], "question": question})

    def request(
        self,
        name: str,
        connection: str,
        path: str = "",
        method: str = "GET",
        query: dict[str, Any] | None = None,
        json: Any = None,
        **options: Unpack[Options],
    ) -> None:
        """Makes an HTTP request. The result has its `status` and `body`."""
        asked = {"connection": connection, "path": path, "method": method}
        self._order("request", name, options, asked | {"query": query or {}, "json": json})

    def call(self, name: str, pipeline: str, event: Any = None, **options: Unpack[Options]) -> None:
        """Runs a pipeline that has `@start("call")`. The result is that run's state."""
        self._order("call", name, options, {"pipeline": pipeline, "event": event})

    def deploy(
        self,
        name: str,
        service: str,
        version: str,
        group: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        """Rolls a published version out to a group."""
        self._order(
            "deploy", name, options, {"service": service, "version": version, "group": group}
        )

    def release(self, name: str, steps: list[dict[str, Any]], **options: Unpack[Options]) -> None:
        """Rolls out a release, whose steps are those of a release file."""
        self._order("release", name, options, {"steps": steps})

    def stack(
        self,
        name: str,
        stack: str,
        params: dict[str, Any] | None = None,
        template: str | dict[str, Any] | None = None,
        like: str | None = None,
        destroy: bool = False,
        **options: Unpack[Options],
    ) -> None:
        """Applies a stack, with its own template unless given one, or that of the stack `like`."""
        asked = {"stack": stack, "params": params or {}, "template": template, "like": like}
        self._order("stack", name, options, asked | {"destroy": destroy})

    def sleep(self, name: str, duration: str) -> None:
        self._order("sleep", name, {"timeout": duration}, {})

    def fail(self, reason: str) -> None:
        """Ends the run when the handler returns, and cancels its open steps."""
        self._ending = ["failed", str(reason)]

    def skip(self, reason: str) -> None:
        """Like `fail`, for a run that turns out to have nothing to do."""
        self._ending = ["skipped", str(reason)]

    def _order(self, kind: str, name: str, options: Any, fields: dict[str, Any]) -> None:
        self._orders.append(options | fields | {"kind": kind, "name": name})


def job(target: str, params: dict[str, Any] | None = None) -> dict[str, Any]:
    """A member of a group."""
    return {"target": target, "params": dict(params or {})}


def succeeded(*steps: Step) -> bool:
    """All of them have."""
    return all(step.state == "succeeded" for step in steps)


def failed(*steps: Step) -> bool:
    """Any of them has."""
    return any(step.state != "succeeded" for step in steps)


def ended(*steps: Step) -> bool:
    return True


def schedule(cron: str, timezone: str = "UTC") -> str:
    """In place of a channel, for `start`."""
    return "schedule"


def start(channel: str, when: Callable[[Any], object] | None = None) -> Callable[[Any], Any]:
    """Begins a run for each event on the channel that `when` accepts."""
    return _registering(when)


def after(*steps: str, when: Callable[..., object] = succeeded) -> Callable[[Any], Any]:
    """Goes on when all these steps have ended, if `when` accepts them."""
    return _registering(when)


def concurrency(
    max: int = 1,
    queue: Literal["fifo", "latest"] | Callable[[list[Waiting]], list[Waiting]] = "fifo",
    key: Callable[[Any], object] | None = None,
) -> None:
    """At most so many runs at once, for each value that `key` gives for their events.

    A function as `queue` puts the waiting runs in order, and leaves out those to skip.
    """
    _throttle.update({"max": max, "queue": queue, "key": key})


def _registering(when: Any) -> Callable[[Any], Any]:
    def register(handler: Any) -> Any:
        _handlers.append((when, handler))
        return handler

    return register


def _describe() -> Any:
    queue = _throttle.get("queue", "fifo")
    return [len(_handlers), _throttle.get("max"), queue if isinstance(queue, str) else "custom"]


def _consider(number: int, event: Any) -> Any:
    """The run's key, or None if there is to be no run."""
    when, key = _handlers[number][0], _throttle.get("key")
    if when and not when(event):
        return None
    return str(key(event)) if key else ""


def _choose(waiting: list[Any]) -> Any:
    return [one.id for one in _throttle["queue"]([Waiting(id, event) for id, event in waiting])]


def _begin(number: int, known: dict[str, Any], event: Any) -> Any:
    return _handle(number, known, [event])


def _follow(number: int, known: dict[str, Any], ended: list[Any]) -> Any:
    steps = [Step(one) for one in ended]
    return _handle(number, known, steps) if _handlers[number][0](*steps) else None


def _handle(number: int, known: dict[str, Any], arguments: list[Any]) -> Any:
    run = Run(known)
    _handlers[number][1](run, *arguments)
    return {"state": run.state, "orders": run._orders, "ending": run._ending}
