import asyncio

import pytest

from tests.support.fleet import stays
from tests.support.objects import RBAC, config_map, crd, deployment, hook, item, widget
from tradewind.errors import Conflict


def may(cluster, namespace, verb, resource, group="", **where):
    attributes = {
        "verb": verb,
        "resource": resource,
        "group": group,
        "namespace": namespace,
    } | where
    spec = {"user": f"tradewind:namespace:{namespace}", "resourceAttributes": attributes}
    return cluster.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})[
        "status"
    ]["allowed"]


@pytest.mark.parametrize(
    "outsider",
    [
        config_map("escape", namespace="kube-system"),
        config_map("escape", hook("pre-install"), namespace="kube-system"),
        item(RBAC, "ClusterRole", "escape", rules=[]),
        item("v1", "Namespace", "escape"),
    ],
)
def test_what_lies_outside_the_namespace_is_refused_with_what_to_set(app, c1, outsider):
    assert "set `clusterWide: true`" in app.fail(config_map(), outsider)
    assert not app.names(c1, "configmaps")


def test_lookup_cannot_read_outside_the_namespace(app, c1):
    spy = config_map(seen='{{ lookup "v1" "Secret" "tradewind-system" "" | toJson | len }}')
    message = app.fail(spy, chart={})
    assert f'User "tradewind:namespace:{app.name}" cannot list' in message
    assert "clusterWide: true" in message
    app.ship(spy, chart={}, clusterWide=True)
    assert int(c1.get(app.path("configmaps", "settings"))["data"]["seen"]) > 2


def test_the_role_covers_custom_kinds_but_not_the_namespace_object(fleet, app, c1):
    app.ship(config_map())
    group = f"{app.name}.example.test"
    fleet.service(groups=app.spec["groups"], clusterWide=True).ship(crd(group))
    reader = {
        "apiGroups": ["", "not.installed.test"],
        "resources": ["pods", "nodes"],
        "verbs": ["*"],
    }
    binding = {
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "edit"}
    }
    app.ship(
        widget(group),
        item(RBAC, "Role", "r", rules=[reader]),
        item(RBAC, "RoleBinding", "b", **binding),
    )
    assert may(c1, app.name, "create", "widgets", group)
    assert not may(c1, app.name, "patch", "namespaces", name=app.name)
    assert not may(c1, app.name, "escalate", "roles", "rbac.authorization.k8s.io")


def test_kubernetes_refuses_a_role_that_would_reach_the_namespace_object(app):
    rule = {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["patch"]}
    message = app.fail(item(RBAC, "Role", "escape", rules=[rule]))
    assert "attempting to grant RBAC permissions not currently held" in message
    assert "clusterWide: true" in message


def test_a_new_namespace_enforces_baseline_pod_security(app, c1):
    message = app.fail(deployment(container={"securityContext": {"privileged": True}}))
    assert 'violates PodSecurity "baseline' in message
    labels = c1.get(f"/api/v1/namespaces/{app.name}")["metadata"]["labels"]
    assert labels["pod-security.kubernetes.io/enforce"] == "baseline"


def test_the_agents_own_namespace_is_out_of_bounds(app):
    assert "agent's own credentials" in app.fail(config_map(), namespace="tradewind-system")


def test_the_namespace_cannot_change_while_installed(app, c1):
    app.ship(config_map())
    with pytest.raises(Conflict, match=f"first run `tradewind remove {app.name}`"):
        app.publish(config_map(), namespace=f"{app.name}-new")
    app.do("remove")
    app.ship(config_map())
    assert app.names(c1, "configmaps") == {"settings"}


def test_a_deploy_straight_after_a_removal_keeps_its_rights(own, meddler, spare):
    async def delay_unbinding(request):
        if request.method == "DELETE" and "/rolebindings/" in request.path:
            await asyncio.sleep(1.5)

    own.join("solo", meddler)
    app = own.service()
    app.ship(config_map())
    meddler.before = delay_unbinding
    app.do("remove")
    app.do()
    stays(lambda: app.names(spare, "rolebindings"), 2)


def test_a_listed_cluster_kind_is_allowed_and_no_other(app, c1):
    priority = item("scheduling.k8s.io/v1", "PriorityClass", app.name, value=7)
    looks = config_map(seen='{{ lookup "v1" "Secret" .Release.Namespace "" | empty }}')
    assert "clusterKinds" in app.fail(priority)
    app.ship(priority, looks, chart={}, clusterKinds=["PriorityClass", "Namespace"])
    path = f"/apis/scheduling.k8s.io/v1/priorityclasses/{app.name}"
    assert c1.get(path)["value"] == 7
    assert "cluster-scoped" in app.fail(item(RBAC, "ClusterRole", app.name))
    assert "cluster-scoped" in app.fail(item("v1", "Namespace", "default"))
    app.do("remove")
    assert c1.get(path) is None
