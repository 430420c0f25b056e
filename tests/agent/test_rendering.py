import pytest

from tests.support.fleet import eventually
from tests.support.objects import RBAC, config_map, decoded, deployment, image_of, item, job

KEPT_PASSWORD = """
{{- $old := lookup "v1" "Secret" .Release.Namespace "login" }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  password: {{ $old | dig "data" "password" (randAlphaNum 20 | b64enc) }}
"""


def test_text_that_stock_yaml_retypes_stays_text(app, c1):
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: odd}\n"
    text += "data:\n  a: =\n  b: 12:30\n  c: 2024-01-02"
    for chart in (None, {}):
        app.ship(text, chart=chart)
        assert c1.get(app.path("configmaps", "odd"))["data"] == {
            "a": "=",
            "b": "12:30",
            "c": "2024-01-02",
        }


@pytest.mark.parametrize("version", ["1.10", "20190612", "12345e7"])
def test_a_version_used_as_an_image_tag_is_exactly_that_text(app, c1, version):
    values = {"tag": "${{ version.name }}"}
    app.ship(deployment(image="web:{{ .Values.tag }}"), chart={}, values=values, version=version)
    assert image_of(c1.get(app.path("deployments", "web"))) == f"web:{version}"
    assert app.status()["running"] == version


def test_expressions_in_manifests_see_the_cluster_and_keep_their_type(fleet, c1, c2):
    groups = {"eu": {"clusters": "region=eu", "values": {"n": 2}}, "rest": {"clusters": "*"}}
    app = fleet.service(groups=groups, values={"n": 1})
    where = "${{ cluster.name }} in ${{ cluster.labels.region }}, ${{ group.name }}, $${{ kept }}"
    app.publish(config_map(where=where), deployment(replicas="${{ values.n }}"))
    app.do(allGroups=True)
    for cluster, text, replicas in [(c1, "c1 in eu, eu", 2), (c2, "c2 in us, rest", 1)]:
        assert cluster.get(app.path("configmaps", "settings"))["data"] == {
            "where": text + ", ${{ kept }}"
        }
        assert cluster.get(app.path("deployments", "web"))["spec"]["replicas"] == replicas


def test_a_password_kept_by_lookup_differs_by_cluster_and_never_changes(fleet, c1, c2):
    app = fleet.service()
    path = app.path("secrets", "login")
    app.ship(KEPT_PASSWORD, chart={})
    password = decoded(c1.get(path))
    assert password != decoded(c2.get(path))
    app.ship(KEPT_PASSWORD, config_map(), chart={})
    assert decoded(c1.get(path)) == password
    fleet.sandbox.restart("agent-c1")
    c1.delete(path)
    assert decoded(eventually(lambda: c1.get(path))) == password
    fleet.sandbox.await_online()


def test_capabilities_and_release_are_true_to_the_cluster(app, c1):
    facts = config_map(
        removed='{{ .Capabilities.APIVersions.Has "policy/v1beta1" }}',
        served='{{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}',
        kube="{{ .Capabilities.KubeVersion.Minor }}",
        release="{{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Revision }}",
    )
    expected = {"removed": "false", "served": "true", "kube": c1.get("/version")["minor"]}
    for release in ("true false 1", "false true 2"):
        app.ship(facts, chart={})
        assert c1.get(app.path("configmaps", "settings"))["data"] == expected | {"release": release}


def test_a_chart_that_reads_only_the_kubernetes_version_gets_the_clusters(app, c1):
    app.ship(config_map(kube="{{ .Capabilities.KubeVersion.Minor }}"), chart={})
    assert c1.get(app.path("configmaps", "settings"))["data"]["kube"] == c1.get("/version")["minor"]


def test_a_job_named_after_the_revision_runs_on_each_upgrade(app, c1):
    for image in ("task:1", "task:2"):
        template = job("migrate", image)
        template["metadata"]["name"] = "migrate-{{ .Release.Revision }}"
        app.ship(template, chart={})
    assert app.names(c1, "jobs") == {"migrate-2"}


def test_only_namespaced_kinds_get_the_services_namespace(app, c1):
    role = item(RBAC, "ClusterRole", app.name, namespace="ignored", rules=[])
    app.ship(config_map(), role, clusterWide=True)
    assert c1.get(app.path("configmaps", "settings"))
    assert "namespace" not in c1.get(f"/apis/{RBAC}/clusterroles/{app.name}")["metadata"]


def test_lists_are_flattened_and_empty_documents_skipped(app, c1):
    plain = {"apiVersion": "v1", "kind": "List", "items": [config_map("a"), config_map("b")]}
    roles = {
        "apiVersion": RBAC,
        "kind": "RoleList",
        "items": [{"metadata": {"name": "r"}, "rules": []}],
    }
    app.ship(plain, "", "# only a comment", roles)
    assert app.names(c1, "configmaps") == {"a", "b"}
    assert c1.get(app.path("roles", "r", RBAC))


def test_generate_name_outside_a_hook_is_refused(app):
    nameless = config_map() | {"metadata": {"generateName": "extra-"}}
    assert "ConfigMap with generateName 'extra-'" in app.fail(nameless, chart={})


def test_a_version_that_renders_nothing_is_refused_and_prunes_nothing(app, c1):
    app.ship(config_map(), chart={})
    assert "renders nothing" in app.fail("{{ if false }}x{{ end }}", chart={})
    assert app.names(c1, "configmaps") == {"settings"}
    assert (app.status()["desired"], app.status()["running"]) == ("2", "1")


def test_values_that_break_the_schema_are_refused(app):
    schema = '{"properties": {"replicas": {"type": "integer"}}}'
    message = app.fail(
        config_map(), chart={"values.schema.json": schema}, values={"replicas": "two"}
    )
    assert "replicas" in message
    assert "want integer" in message


def test_one_object_rendered_twice_differently_is_refused(app):
    assert "renders it twice" in app.fail(config_map(a="1"), config_map(a="2"))
