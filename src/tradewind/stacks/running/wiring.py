"""Which connection a resource uses, and the driver that goes with it."""

from collections.abc import Callable, Iterable

import sqlalchemy as sa

from tradewind.access.callers import Caller
from tradewind.connections import registry as stored
from tradewind.connections.spec import Connection
from tradewind.errors import Forbidden, Invalid, NotFound, near_miss
from tradewind.stacks.drivers import registry
from tradewind.stacks.drivers.base import Driver
from tradewind.stacks.drivers.links import Host, Link
from tradewind.stacks.signals import Signals
from tradewind.stacks.templates.blueprint import Wanted


def connections_for_stacks(connection: sa.Connection, host: Host) -> dict[str, Connection]:
    listed = (one for one in stored.list_all(connection) if registry.takes(one.type))
    return {one.name: stored.unseal(connection, one.name, host.key) for one in listed}


class Wiring:
    def __init__(
        self,
        host: Host,
        caller: Caller,
        signals: Signals,
        known: dict[str, Connection],
        chosen: list[str],
    ) -> None:
        self._host, self._caller, self.signals, self._known = host, caller, signals, known
        self.chosen = [name for name in chosen if name in known and self._may_use(known[name])]
        self._drivers: dict[tuple[type[Driver], str], Driver] = {}

    @property
    def in_use(self) -> list[Connection]:
        return [self._known[name] for name in sorted({name for _, name in self._drivers if name})]

    def connection(self, name: str) -> Connection:
        if name not in self._known:
            raise NotFound(
                f"there is no connection for stacks named {name}{near_miss(name, self._known)}"
            )
        if not self._may_use(found := self._known[name]):
            raise Forbidden(f"the stack's owners are not among the users of the connection {name}")
        return found

    def driver(self, kind: type[Driver], name: str) -> Driver:
        if (kind, name) not in self._drivers:
            link = Link(
                host=self._host,
                stack=self.signals.stack,
                caller=self._caller,
                connection=self.connection(name) if name else None,
                signals=self.signals,
            )
            self._drivers[kind, name] = kind(link)
        return self._drivers[kind, name]

    def choose(self, wanted: Wanted) -> str:
        kind = registry.driver_of(wanted.type)
        if wanted.connection and not kind.suits(wanted.type, self.connection(wanted.connection)):
            raise Invalid(f"the connection {wanted.connection} cannot make a {wanted.type}")
        if wanted.connection or not kind.connection_type:
            return wanted.connection
        return self.first(wanted.connections, lambda one: kind.suits(wanted.type, one), wanted.type)

    def first(self, named: Iterable[str], suits: Callable[[Connection], bool], purpose: str) -> str:
        """Of those named or else, if there is only one, of those that the owners may use."""
        for name in (*named, *self.chosen):
            if suits(self.connection(name)):
                return name
        match [name for name, one in self._known.items() if self._may_use(one) and suits(one)]:
            case [only]:
                self.chosen.append(only)
                return only
            case []:
                raise Invalid(
                    f"the stack's owners may use no connection that is good for {purpose}"
                )
            case several:
                raise Invalid(
                    f"say with --connection which one is for {purpose}: {', '.join(several[:20])}"
                )

    def _may_use(self, connection: Connection) -> bool:
        return self._caller.is_among(connection.users)
