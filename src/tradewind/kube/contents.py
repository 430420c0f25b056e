"""What Kubernetes would delete along with a Namespace or a CRD."""

from collections.abc import AsyncIterator

from tradewind.kube.client import METADATA_LIST
from tradewind.kube.cluster import Cluster
from tradewind.kube.errors import Rejected, UnknownKind
from tradewind.kube.objects import NAMESPACE, Json, group_kind, is_crd, maps


async def contents(cluster: Cluster, holder: Json) -> AsyncIterator[Json]:
    """Their metadata. Nothing, for any other kind of object."""
    namespace, kinds = "", list[tuple[str, str]]()
    if group_kind(holder) == NAMESPACE:
        namespace, kinds = holder["metadata"]["name"], await cluster.discovery.namespaced()
    elif is_crd(holder) and (kind := holder["status"]["acceptedNames"]["kind"]):
        served = [one["name"] for one in maps(holder["spec"]["versions"]) if one["served"]]
        kinds = [(f"{holder['spec']['group']}/{version}", kind) for version in served[:1]]
    for api_version, kind in kinds:
        for item in await _listed(cluster, api_version, kind, namespace):
            yield item | {"apiVersion": api_version, "kind": kind}


async def _listed(cluster: Cluster, api_version: str, kind: str, namespace: str) -> list[Json]:
    """Nothing, if its CRD has just been deleted."""
    try:
        path = await cluster.collection(api_version, kind, namespace)
        return await cluster.client.items(path, {}, accept=METADATA_LIST)
    except UnknownKind:
        return []
    except Rejected as error:
        if error.code != 404:
            raise
        return []
