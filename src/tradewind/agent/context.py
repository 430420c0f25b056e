"""What all the services of one cluster share."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from tradewind.agent.confinement import Confinement
from tradewind.agent.observer import Observer
from tradewind.agent.parcels import KeyPair
from tradewind.agent.turns import Turns
from tradewind.kube.apply import Applier
from tradewind.kube.cluster import Cluster
from tradewind.kube.objects import Json
from tradewind.kube.ownership import manager_of
from tradewind.kube.yielding import Yielding, autoscaled
from tradewind.protocol.messages import Policy
from tradewind.render.source import Source


@dataclass(frozen=True, kw_only=True)
class Context:
    # With the agent's own rights. What a version asks for goes through `applier` instead.
    cluster: Cluster
    confinement: Confinement
    observer: Observer
    fetch: Callable[[str], Awaitable[Source]]
    keys: KeyPair
    deploys: Turns
    renders: Turns
    # Inside the server, a chart must not reach its files or its network.
    jails_helm: bool
    repairs: Turns = field(default_factory=lambda: Turns(at_once=4, seconds=0.5))

    async def applier(self, service: str, policy: Policy, objects: list[Json]) -> Applier:
        manager = manager_of(service)
        confined = await self.confinement.enter(policy, objects)
        scaled = await autoscaled(self.cluster, objects, manager)
        return Applier(confined, Yielding(manager, policy.ignore_fields, scaled), policy.adopt)
