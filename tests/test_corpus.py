"""Public charts and manifests, from the folder in TRADEWIND_CORPUS. See docs/development.md."""

import copy
import os
from pathlib import Path

import pytest

from tests.support.fleet import eventually, helm, write_files
from tradewind.documents.writer import dump
from tradewind.kube.diff import content
from tradewind.kube.objects import HOLDS_DATA, Ref, annotation
from tradewind.render.objects import parse_objects

pytestmark = [pytest.mark.corpus, pytest.mark.timeout(600)]
CORPUS = Path(os.environ.get("TRADEWIND_CORPUS", "")).resolve()
# The path in the corpus, whether it is cluster-wide, the values, and what the upgrade changes.
CHARTS = {
    "podinfo": (
        "stefanprodan/podinfo/charts/podinfo",
        False,
        {"hpa": {"enabled": True, "cpu": 80}},
        {"ui": {"message": "two"}},
    ),
    "ingress-nginx": (
        "kubernetes/ingress-nginx/charts/ingress-nginx",
        True,
        {},
        {"controller": {"replicaCount": 2}},
    ),
    "cert-manager": (
        "cert-manager/cert-manager/deploy/charts/cert-manager",
        True,
        {"crds": {"enabled": True}},
        {"replicaCount": 2},
    ),
    "grafana": ("grafana-community/helm-charts/charts/grafana", True, {}, {"replicas": 2}),
    "prometheus-operator-crds": (
        "prometheus-community/helm-charts/charts/prometheus-operator-crds",
        True,
        {},
        {"crds": {"annotations": {"round": "two"}}},
    ),
}
OTHERS = {
    "podinfo-base": ({"kustomize": "stefanprodan/podinfo/kustomize"}, False),
    "podinfo-production": ({"kustomize": "stefanprodan/podinfo/deploy/overlays/production"}, True),
    "boutique": (
        {"manifests": "GoogleCloudPlatform/microservices-demo/release/kubernetes-manifests.yaml"},
        False,
    ),
}


def read(cluster, item, namespace):
    ref = Ref.of(item)
    prefix = f"/apis/{ref.api_version}" if "/" in ref.api_version else "/api/v1"
    served = cluster.get(prefix)["resources"]
    resource = next(r for r in served if r["kind"] == ref.kind and "/" not in r["name"])
    scope = f"/namespaces/{ref.namespace or namespace}" if resource["namespaced"] else ""
    return cluster.get(f"{prefix}{scope}/{resource['name']}/{ref.name}")


def comparable(live):
    """Without each tool's own marks, and what is random or assigned by the cluster."""
    item = copy.deepcopy(content(live))
    metadata = item["metadata"]
    marks = (
        "tradewind/service",
        "app.kubernetes.io/managed-by",
        "meta.helm.sh/",
        "deployment.kubernetes.io/",
    )
    for section in ("labels", "annotations"):
        metadata[section] = {
            k: v for k, v in metadata.get(section, {}).items() if not k.startswith(marks)
        }
    if item["kind"] == "Service":
        for field in ("clusterIP", "clusterIPs"):
            item["spec"].pop(field)
        for port in item["spec"]["ports"]:
            port.pop("nodePort", None)
    if "admin-password" in item.get("data", {}):
        item["data"]["admin-password"] = "random"
    if item["kind"] == "Deployment":
        item["spec"]["template"]["metadata"].get("annotations", {}).pop("checksum/secret", None)
    return item


def ship(fleet, folder, spec, version):
    groups = {"main": {"clusters": "region=eu", "rollout": {"timeout": "3m"}}}
    write_files(folder, {"tradewind.yaml": dump([{"kind": "Service", "groups": groups} | spec])})
    fleet.cli("publish", folder, "--version", version)
    fleet.cli("diff", spec["name"], version)
    fleet.cli("deploy", spec["name"], version)
    rendered = fleet.json("render", folder, "--cluster", "c1")
    return [item for item in rendered if not annotation(item, "helm.sh/hook")]


def check_removal(fleet, cluster, name, items):
    assert not [e for e in fleet.api.get("events", service=name) if e["type"] == "drift.repaired"]
    fleet.cli("remove", name, "--yes")
    for item in items:
        assert bool(read(cluster, item, name)) == (Ref.of(item).group_kind in HOLDS_DATA)


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_matches_what_helm_makes(fleet, c1, spare, tmp_path, name):
    path, cluster_wide, values, change = CHARTS[name]
    spec = {"name": name, "clusterWide": cluster_wide, "source": {"helm": str(CORPUS / path)}}
    rounds = []
    for version, files in [("1", ["base.yaml"]), ("2", ["base.yaml", "change.yaml"])]:
        write_files(tmp_path, {"base.yaml": dump([values]), "change.yaml": dump([change])})
        ours = ship(fleet, tmp_path, spec | {"valuesFiles": files}, version)
        flags = [f"--values={tmp_path / file}" for file in files]
        helm(
            "upgrade",
            "--install",
            name,
            CORPUS / path,
            "-n",
            name,
            "--create-namespace",
            *flags,
            cluster=spare,
        )
        theirs = parse_objects(
            helm("get", "manifest", name, "-n", name, cluster=spare), name, last_key_wins=True
        )
        assert sorted((i["kind"], Ref.of(i).name) for i in ours) == sorted(
            (i["kind"], Ref.of(i).name) for i in theirs
        )
        for item in theirs:
            assert comparable(read(c1, item, name)) == comparable(read(spare, item, name))
        rounds.append([content(read(c1, item, name)) for item in theirs])
    assert rounds[0] != rounds[1]
    secrets = [[item.get("data") for item in live if item["kind"] == "Secret"] for live in rounds]
    assert secrets[0] == secrets[1]
    check_removal(fleet, c1, name, ours)
    helm("uninstall", name, "-n", name, cluster=spare)


@pytest.mark.parametrize("name", OTHERS)
def test_manifests_deploy_upgrade_and_are_removed(fleet, c1, tmp_path, name):
    source, cluster_wide = OTHERS[name]
    [(kind, path)] = source.items()
    spec = {"name": name, "clusterWide": cluster_wide}
    items = ship(fleet, tmp_path, spec | {"source": {kind: str(CORPUS / path)}}, "1")
    assert all(read(c1, item, name) for item in items)

    changed = parse_objects(fleet.cli("render", tmp_path).stdout, name)
    workloads = [item for item in changed if item["kind"] == "Deployment"]
    for item in workloads:
        item["spec"]["template"]["metadata"]["labels"]["round"] = "two"
    write_files(tmp_path, {"two.yaml": dump(changed)})
    ship(fleet, tmp_path, spec | {"source": {"manifests": "two.yaml"}}, "2")
    for item in workloads:
        eventually(
            lambda item=item: read(c1, item, name)["spec"]["template"]["metadata"]["labels"].get(
                "round"
            )
        )
    check_removal(fleet, c1, name, items)
