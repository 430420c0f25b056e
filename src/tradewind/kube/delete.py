"""Deleting objects."""

import asyncio

from tradewind.errors import Unavailable
from tradewind.kube.cluster import Cluster
from tradewind.kube.errors import Rejected, about
from tradewind.kube.objects import HOLDS_DATA, Json, Ref, annotation


def is_kept(live: Json) -> bool:
    policy = annotation(live, "helm.sh/resource-policy").strip().lower()
    return policy == "keep" or Ref.of(live).group_kind in HOLDS_DATA


async def delete(
    cluster: Cluster, ref: Ref, *, uid: str | None = None, with_dependents_first: bool = False
) -> None:
    """With a UID, spares a newer object of the same name. Being gone already is no error."""
    policy = "Foreground" if with_dependents_first else "Background"
    options = {"propagationPolicy": policy, "preconditions": {"uid": uid}}
    try:
        await cluster.client.request("DELETE", await cluster.path(ref), options)
    except Rejected as error:
        if error.code not in (404, 409):
            raise about(ref, error) from None


async def wait_gone(cluster: Cluster, ref: Ref) -> None:
    pause = 0.01
    while live := await cluster.get(ref, metadata_only=True):
        if not live["metadata"].get("deletionTimestamp"):
            return  # a new object has taken the name
        if (pause := pause * 2) > 2:
            finalizers = ", ".join(live["metadata"].get("finalizers") or ["its grace period"])
            raise Unavailable(f"{ref}: being deleted, and waiting for {finalizers}")
        await asyncio.sleep(pause)


async def delete_and_wait(cluster: Cluster, ref: Ref, *, uid: str | None = None) -> None:
    await delete(cluster, ref, uid=uid)
    await wait_gone(cluster, ref)
