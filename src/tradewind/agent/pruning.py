"""Deleting objects that a service no longer has, and only those that it applied itself."""

from collections.abc import Collection, Iterable

from tradewind.agent.installation import Installation
from tradewind.kube.cluster import Cluster
from tradewind.kube.delete import delete, is_kept, wait_gone
from tradewind.kube.objects import Ref
from tradewind.kube.ownership import fields_of
from tradewind.kube.stages import each, in_stages


async def prune(
    cluster: Cluster,
    installation: Installation,
    refs: Iterable[Ref],
    *,
    still_used: Collection[str] = (),
    wait: bool = False,
) -> None:
    """`still_used` holds UIDs: one object can be served under two names for its kind."""
    record = installation.record

    async def remove(ref: Ref) -> None:
        live = await cluster.get(ref, metadata_only=True)
        if live is None and (served := await cluster.discovery.served_as(ref)) not in (None, ref):
            live = await cluster.get(served or ref, metadata_only=True)
        if not live or not fields_of(live, installation.manager):
            return
        ref, uid = Ref.of(live), live["metadata"]["uid"]
        if uid in still_used:
            return
        if is_kept(live):
            record.kept = sorted({*record.kept, str(ref)})
            return
        await delete(cluster, ref, uid=uid)
        if wait:  # a finalizer may need a controller that is deleted in a later stage
            await wait_gone(cluster, ref)

    for stage in reversed(in_stages(refs, lambda ref: ref)):
        await each(stage, remove)
