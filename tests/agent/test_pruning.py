from tests.support.fleet import eventually, stays
from tests.support.objects import CRDS, claim, config_map, crd, deployment, item, uid, widget
from tradewind.agent.records import SECRETS


def test_only_what_we_applied_is_pruned_and_never_by_label(app, c1):
    app.ship(config_map("old"), config_map("stays"))
    lookalike = config_map("lookalike")
    lookalike["metadata"]["labels"] = c1.get(app.path("configmaps", "old"))["metadata"]["labels"]
    c1.create(app.path("configmaps"), lookalike)
    app.ship(config_map("stays"), config_map("new"))
    assert app.names(c1, "configmaps") == {"stays", "new", "lookalike"}


def test_nothing_is_pruned_until_the_new_objects_are_applied(app, c1):
    app.ship(config_map("old"))
    app.fail(config_map("half"), deployment(replicas=-1))
    assert app.names(c1, "configmaps") == {"old", "half"}
    c1.delete(app.path("configmaps", "half"))
    eventually(lambda: app.names(c1, "configmaps") == {"old", "half"})
    app.ship(config_map("new"))
    assert app.names(c1, "configmaps") == {"new"}


def test_what_holds_data_is_kept_and_reported(app, c1):
    group, extra = f"{app.name}.example.test", f"{app.name}-extra"
    precious = config_map("precious", {"helm.sh/resource-policy": "keep"})
    app.ship(claim(), precious, crd(group), item("v1", "Namespace", extra), clusterWide=True)
    app.ship(config_map())
    kept = {
        f"PersistentVolumeClaim {app.name}/data": app.path("persistentvolumeclaims", "data"),
        f"ConfigMap {app.name}/precious": app.path("configmaps", "precious"),
        f"CustomResourceDefinition widgets.{group}": f"{CRDS}/widgets.{group}",
        f"Namespace {extra}": f"/api/v1/namespaces/{extra}",
    }
    assert app.status()["message"] == "kept " + ", ".join(sorted(kept))
    assert not any("deletionTimestamp" in c1.get(path)["metadata"] for path in kept.values())


def test_an_object_under_a_new_api_version_is_not_pruned(app, c1):
    group = f"{app.name}.example.test"
    definition, path = crd(group, versions=("v1", "v2")), app.path("widgets", "one", f"{group}/v2")
    app.ship(definition, widget(group, "v1"), clusterWide=True)
    before = uid(c1.get(path))
    app.ship(definition, widget(group, "v2"))
    assert uid(c1.get(path)) == before
    c1.patch(path, {"spec": {"size": "edited"}})
    eventually(lambda: c1.get(path)["spec"] == {"size": "small"})


def test_an_object_under_a_second_group_is_not_pruned(app, c1):
    """Events are the one kind that Kubernetes still serves in two groups."""
    about = {"kind": "ConfigMap", "namespace": app.name, "name": "x"}
    app.ship(item("v1", "Event", "note", involvedObject=about))
    before = uid(c1.get(app.path("events", "note")))
    app.ship(item("events.k8s.io/v1", "Event", "note", regarding=about))
    assert uid(c1.get(app.path("events", "note"))) == before


def test_a_second_service_cannot_take_an_object_but_may_share_a_namespace(fleet, app, c1):
    namespace = item("v1", "Namespace", app.name)
    app.ship(namespace, config_map(by="first"), clusterWide=True)
    second = fleet.service(
        namespace=app.name, groups=app.spec["groups"], clusterWide=True, adopt=True
    )
    assert f"belongs to the service {app.name}" in second.fail(
        config_map("other"), config_map(by="second")
    )
    assert app.names(c1, "configmaps") == {"settings"}
    second.ship(namespace, config_map("other"))
    stays(lambda: not app.events("drift.repaired") and not second.events("drift.repaired"), 0.5)
    second.do("remove")
    assert c1.get(app.path("configmaps", "settings"))["data"] == {"by": "first"}


def test_an_object_that_nobody_owns_needs_adoption(app, c1):
    c1.create("/api/v1/namespaces", item("v1", "Namespace", app.name))
    theirs = c1.create(app.path("configmaps"), config_map(by="them"))
    for others in (1, 6):  # asked for one by one, and by a list
        many = [config_map(f"other{n}") for n in range(others)]
        assert "adopt: true" in app.fail(*many, config_map(by="us"))
        assert app.names(c1, "configmaps") == {"settings"}
    app.do("remove")
    assert c1.get(app.path("configmaps", "settings")) == theirs
    app.ship(config_map(by="us"), adopt=True)
    live = c1.get(app.path("configmaps", "settings"))
    assert (live["data"], uid(live)) == ({"by": "us"}, uid(theirs))


def test_removal_takes_everything_but_data(app, c1):
    app.ship(config_map(), deployment(), claim())
    assert (
        app.do("remove")["clusters"][0]["message"] == f"kept PersistentVolumeClaim {app.name}/data"
    )
    assert app.status() is None
    assert app.names(c1, "configmaps") == app.names(c1, "deployments") == set()
    assert c1.get(f"{SECRETS}/service.{app.name}") is None
    eventually(lambda: not app.names(c1, "rolebindings"))
    app.do()  # the kept claim is still its own
    assert app.names(c1, "deployments") == {"web"}


def test_removal_waits_for_a_finalizer_before_deleting_its_controller(app, fleet, c1):
    group = f"{app.name}.example.test"
    path = app.path("widgets", "one", f"{group}/v1")
    app.ship(crd(group), widget(group), deployment(), clusterWide=True)
    c1.patch(path, {"metadata": {"finalizers": ["example.test/tidy"]}})
    removal = app.start("remove")
    eventually(lambda: "waiting for example.test/tidy" in app.status()["message"])
    assert app.names(c1, "deployments") == {"web"}
    c1.patch(path, {"metadata": {"finalizers": None}})
    assert fleet.wait(removal)["state"] == "succeeded"
    assert app.names(c1, "deployments") == set()


def test_keep_objects_leaves_them_unmanaged(app, c1):
    app.ship(config_map())
    app.do("remove", keepObjects=True)
    c1.patch(app.path("configmaps", "settings"), {"data": {"key": "edited"}})
    stays(lambda: c1.get(app.path("configmaps", "settings"))["data"] == {"key": "edited"})
    assert app.status() is None
