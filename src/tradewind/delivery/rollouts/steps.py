"""The things that a rollout can do next."""

from dataclasses import dataclass

from tradewind.checks.spec import Moment


@dataclass(frozen=True)
class Start:
    pass


@dataclass(frozen=True)
class Tell:
    count: int


@dataclass(frozen=True)
class Expire:
    """Clusters that have been unsettled since `cutoff` have failed."""

    cutoff: float


@dataclass(frozen=True)
class RunChecks:
    moment: Moment
    names: tuple[str, ...]


@dataclass(frozen=True)
class Bake:
    until: float


@dataclass(frozen=True)
class Wait:
    until: float
    why: str
    # It needs something that may not come by itself.
    is_blocked: bool = False


@dataclass(frozen=True)
class Pass:
    pass


@dataclass(frozen=True)
class Fail:
    """The version is at fault. With no cause, the failed clusters tell it."""

    cause: str = ""


@dataclass(frozen=True)
class Halt:
    """Too little speaks for the version, and not enough against it."""

    cause: str


Step = Start | Tell | Expire | RunChecks | Bake | Wait | Pass | Fail | Halt
