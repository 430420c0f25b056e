"""What the conductor keeps in memory: the pipelines by channel, and what is being waited for."""

from collections import defaultdict
from math import inf

import sqlalchemy as sa

from tradewind.connections import registry
from tradewind.connections.spec import Connection
from tradewind.pipelines import scripts, tables
from tradewind.pipelines.channels import OF_INVENTORY, OWN, Rights
from tradewind.pipelines.conducting.matching import Shapes
from tradewind.pipelines.language.graph import Graph
from tradewind.pipelines.scripts import Script
from tradewind.storage.keys import ServerKey

_VERSIONS = sa.select(*tables.scripts.c["applied_at", "graph"])
_VERSIONS = _VERSIONS.filter_by(pipeline=sa.bindparam("name")).order_by(-tables.scripts.c.version)


class Directory:
    def __init__(self, connection: sa.Connection, key: ServerKey) -> None:
        self._key = key
        self._scripts: dict[int, Script] = {}
        self.shapes = Shapes(connection)
        self.reload(connection)

    def reload(self, connection: sa.Connection) -> None:
        rows = connection.execute(sa.select(tables.pipelines)).all()
        ids = {row.script_id for row in rows}
        self._scripts = {key: script for key, script in self._scripts.items() if key in ids}
        lacking = scripts.load(connection, tables.scripts.c.id.in_(ids - self._scripts.keys()))
        self._scripts |= {script.id: script for script in lacking}
        self.current = {row.name: self._scripts[row.script_id] for row in rows}
        self.enabled_at = {row.name: row.enabled_at for row in rows if row.enabled_at}
        self.rights, self._opened = Rights(connection), dict[str, Connection]()
        self.starters = defaultdict[str, list[tuple[Script, int]]](list)
        # For each channel, since when some pipeline has listened to it.
        self.listened: dict[str, float] = {}
        # The same for each pipeline, on the inventory's channels, whose events may come late.
        self._follows_since: dict[tuple[str, str], float] = {}
        for script in (self.current[name] for name in sorted(self.enabled_at)):
            for channel in script.graph.channels:
                since = script.applied_at
                if channel.startswith(OF_INVENTORY):
                    since = self._first_named(connection, script.pipeline, channel)
                    self._follows_since[script.pipeline, channel] = since
                self.listened[channel] = min(self.listened.get(channel, inf), since)
            for number, handler in enumerate(script.graph.handlers):
                if handler.channel:
                    self.starters[handler.channel].append((script, number))

    @property
    def own_events(self) -> set[str]:
        """The types in the event log that some pipeline or run listens to."""
        channels = self.listened.keys() | self.shapes.channels
        channels -= self.followed.keys()
        return {name.removeprefix(f"{OWN}.") for name in channels if name.startswith(f"{OWN}.")}

    @property
    def followed(self) -> dict[str, float]:
        """The inventory's channels that some pipeline or run listens to, and since when."""
        channels = self.listened | dict.fromkeys(self.shapes.channels, 0.0)
        return {name: since for name, since in channels.items() if name.startswith(OF_INVENTORY)}

    def starts_since(self, pipeline: str, channel: str) -> float:
        return self._follows_since.get((pipeline, channel), self.enabled_at[pipeline])

    def _first_named(self, connection: sa.Connection, pipeline: str, channel: str) -> float:
        """A new version must not lose the changes that its forerunner had yet to hear."""
        since = inf
        for applied_at, graph in connection.execute(_VERSIONS, {"name": pipeline}).all():
            if channel in Graph.model_validate(graph).channels:
                since = applied_at
            elif since < inf:
                break
        return max(since, self.enabled_at[pipeline])

    def script(self, connection: sa.Connection, script_id: int) -> Script:
        if script_id not in self._scripts:
            [self._scripts[script_id]] = scripts.load(connection, tables.scripts.c.id == script_id)
        return self._scripts[script_id]

    def connection(self, connection: sa.Connection, name: str) -> Connection:
        if name not in self._opened:
            self._opened[name] = registry.unseal(connection, name, self._key)
        return self._opened[name]
