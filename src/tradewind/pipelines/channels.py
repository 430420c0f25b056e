"""Which channels there are, and who may send on and listen to each."""

import re
from difflib import get_close_matches
from fnmatch import fnmatchcase

import sqlalchemy as sa

from tradewind.access.callers import Caller
from tradewind.connections import registry
from tradewind.connections.spec import EVENTS
from tradewind.delivery import grants
from tradewind.errors import Forbidden, Invalid, NotFound, near_miss
from tradewind.pipelines import plugins
from tradewind.pipelines.language.graph import CALL, SCHEDULE

OWN = "tradewind"
OF_INVENTORY = f"{OWN}.inventory."
RUN_ENDS = ("succeeded", "failed", "cancelled", "skipped")
STACK_ENDS = tuple(
    f"stack.{how}"
    for how in (
        "succeeded",
        "destroyed",
        "rolled_back",
        "failed",
        "uncertain",
        "refused",
        "cancelled",
    )
)
OWN_EVENTS = (
    *("stack.started", *STACK_ENDS),
    *EVENTS,
    *(f"run.{state}" for state in RUN_ENDS),
    *("version.published", "service.changed", "config.pushed"),
    *(
        "cluster.added",
        "cluster.relabelled",
        "cluster.archived",
        "cluster.online",
        "cluster.offline",
    ),
)
_NAME = re.compile(r"[\w][\w.:/@-]{0,249}")


def check_name(channel: str) -> None:
    if not _NAME.fullmatch(channel):
        raise Invalid(f"{channel[:60]!r} is no channel's name; write it like billing.built")


class Rights:
    """As of one moment."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connections = {one.name: one for one in registry.list_all(connection)}
        self._grants = grants.load_all(connection)

    def keeper(self, channel: str) -> str | None:
        """The connection whose channel it is."""
        while (channel := channel.rpartition(".")[0]) and channel not in self.connections:
            pass
        return channel or None

    def require_connection(self, caller: Caller, name: str) -> registry.ConnectionView:
        if not (found := self.connections.get(name)):
            raise NotFound(f"no connection named {name}{near_miss(name, self.connections)}")
        caller.require("owner", f"use the connection {name}", among=found.users)
        return found

    def require_sender(self, caller: Caller, channel: str) -> None:
        check_name(channel)
        if channel in (CALL, SCHEDULE) or channel.startswith(f"{OWN}."):
            raise Forbidden(f"only the server sends on {channel}")
        if keeper := self.keeper(channel):
            raise Forbidden(f"{channel} takes events only from the connection {keeper}")
        self.require_granted(caller, channel)

    def require_granted(self, caller: Caller, channel: str) -> None:
        teams = [g.teams for g in self._grants if any(fnmatchcase(channel, p) for p in g.sends_on)]
        caller.require("deployer", f"send on {channel}", among=sorted(set().union(*teams)))

    def listeners(self, channel: str) -> set[str] | None:
        """The teams that may. None if anyone may."""
        if channel.startswith(f"{OWN}.") or channel == SCHEDULE:
            return None
        granted = (g for g in self._grants if any(fnmatchcase(channel, p) for p in g.listens_to))
        users = self.connections[keeper].users if (keeper := self.keeper(channel)) else []
        return set(users).union(*(grant.teams for grant in granted))

    def may_listen(self, caller: Caller, channel: str) -> bool:
        if caller.admin or (teams := self.listeners(channel)) is None:
            return True
        return not caller.services and not caller.principals.isdisjoint(teams)

    def require_listener(self, caller: Caller, channel: str) -> None:
        if not self.may_listen(caller, channel):
            who = " or ".join([*sorted(self.listeners(channel) or ()), "an administrator"])
            raise Forbidden(f"only {who} may listen to {channel}")

    def check_spelling(self, channel: str) -> None:
        """Any other name is a channel for `event send`."""
        check_name(channel)
        keeper = self.keeper(channel) or channel.partition(".")[0]
        name = channel.removeprefix(f"{keeper}.")
        if (known := self._events(keeper)) and not any(fnmatchcase(name, one) for one in known):
            raise Invalid(f"{keeper} sends no event {name!r}{near_miss(name, known)}")
        if not known and keeper not in self.connections:
            for meant in get_close_matches(keeper, [OWN, *self.connections], cutoff=0.8):
                if any(fnmatchcase(name, one) for one in self._events(meant)):
                    raise Invalid(f"no connection named {keeper}; did you mean {meant!r}?")

    def _events(self, keeper: str) -> list[str]:
        if keeper == OWN:
            return [*OWN_EVENTS, "inventory.*"]
        found = self.connections.get(keeper)
        source = plugins.source(found.type if found else keeper)
        return list(source.events) if source else []
