from pathlib import Path

import pytest

from tradewind.stacks.templates.values import revealed

EXAMPLE = Path(__file__).parents[3] / "examples/stacks/tosca-app.yaml"
TOYS = """tosca_definitions_version: tosca_simple_yaml_1_3
imports: ["tradewind:resources"]
node_types:
  Store:
    derived_from: tradewind.nodes.Resource
    properties:
      resource_type: Toy::Thing
      deletion_policy: Retain
      Size: {type: integer, required: false}
      Password: {type: string}
topology_template:
  inputs:
    store: {type: integer, required: false}
    login: {type: Credential, metadata: {sensitive: true}}
  node_templates:
    store:
      type: Store
      properties: {Size: {get_input: store}, Password: {get_input: [login, token]}}
    user:
      type: tradewind.nodes.Resource
      properties:
        resource_type: Toy::Thing
        resource_properties:
          Needs: [get_attribute: [store, tosca_id]]
          Kind: {token: [get_attribute: [store, tosca_id], "-", 0]}
  outputs:
    kind: {value: {get_attribute: [user, Properties, Kind]}}
    password: {value: {get_property: [store, Password]}}
"""


async def test_a_node_stands_for_a_resource_of_any_driver(yard, world):
    ended = await yard.apply(TOYS, parameters={"login": '{"token": "hunter2hunter2"}'})
    assert world.by_resource() == {
        "store": {"Password": "hunter2hunter2"},
        "user": {"Needs": [yard.ids()["store"]], "Kind": "toy"},
    }
    assert yard.show().outputs["kind"] == "toy"
    assert "hunter2" not in f"{ended} {yard.show()}"

    await yard.apply(parameters={"store": "3"})
    assert world.by_resource()["store"] == {"Password": "hunter2hunter2", "Size": 3}
    refusal = await yard.refusal(parameters={"login": '{"token": ["hunter3hunter3"]}'})
    assert "expected text" in refusal
    assert "hunter3" not in refusal
    await yard.destroy()
    assert list(world.by_resource()) == ["store"]


def kubernetes(*lines):
    return (
        "imports: ['tradewind:kubernetes']\ntopology_template:\n  node_templates:\n"
        "    c1: {type: tradewind.kubernetes.Cluster, properties: {namespace: team}}\n"
    ) + "".join(f"    {one.replace('k8s.', 'tradewind.kubernetes.')}\n" for one in lines)


def test_a_manifest_is_laid_over_what_the_profile_writes(tosca):
    made = tosca.bind(
        kubernetes(
            "a: {type: k8s.Object, properties: {manifest:"
            " {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}}}",
            "b: {type: k8s.Config, properties:"
            " {data: {v: 1.10}, manifest: {immutable: true, metadata: {namespace: other}}}}",
        )
    )
    assert [revealed(one.properties)[0] for one in made.resources.values()] == [
        {
            "Cluster": "c1",
            "Manifest": {
                "apiVersion": "v1",
                "kind": "ServiceAccount",
                "metadata": {"name": "robot", "namespace": "team"},
            },
        },
        {
            "Cluster": "c1",
            "Manifest": {
                "apiVersion": "v1",
                "kind": "ConfigMap",
                "metadata": {"name": "b", "namespace": "other"},
                "data": {"v": "1.10"},
                "immutable": True,
            },
        },
    ]


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        ("my_app: {type: k8s.Config}", "my_app.properties.name: it must match"),
        ("a: {type: k8s.Application}", "a.properties.image: a value is required"),
        ("a: {type: k8s.Service}", "a.requirements.application: no node meets this"),
        ("a: {type: k8s.Config, directives: [select]}", "not selected or substituted"),
        ("a: {type: k8s.Config, properties: {resource_type: Toy::A}}", "fixes this value"),
        ("a: {type: tradewind.nodes.Resource, properties: {resource_type: X}}", "no type X"),
    ],
)
def test_a_fault_points_at_the_node_and_not_at_the_profile(tosca, node, cause):
    faults = tosca.faults(kubernetes(node))
    assert all(fault.startswith("main.yaml:6: ") for fault in faults)
    assert [cause in fault for fault in faults] == [True]


MORE = """
    data:
      type: tradewind.kubernetes.Volume
      properties: {size: 1 GiB}
      requirements: [host: space]

    worker:
      type: tradewind.kubernetes.Application
      properties: {image: worker, args: [--port, 80], container: {workingDir: /data}}
      requirements:
        - host: space
        - volume: {node: data, relationship: {properties: {location: /data}}}

  outputs:"""


@pytest.mark.slow
def test_the_example_runs_on_a_cluster(fleet, c1, tmp_path):
    def apply(file, *given):
        flags = [f"--param={one}" for one in given]
        return fleet.json("stack", "apply", "tosca-app", file, *flags, "--yes")

    def live(plural, name, api="/api/v1"):
        return c1.get(f"{api}/namespaces/tosca-app/{plural}/{name}")

    done = apply(EXAMPLE, "cluster=c1", "namespace=tosca-app", "password=open-sesame-42")
    service = live("services", "front")["spec"]
    assert done["outputs"] == {"address": "front.tosca-app.svc", "ip": service["clusterIP"]}
    web = live("deployments", "web", "/apis/apps/v1")["spec"]
    [container] = web["template"]["spec"]["containers"]
    assert (web["replicas"], container["image"]) == (2, "nginx:1.28")
    assert container["env"] == [{"name": "WORKERS", "value": "4"}]
    assert container["envFrom"] == [
        {"configMapRef": {"name": "settings"}},
        {"secretRef": {"name": "credentials"}},
    ]
    assert service["selector"] == web["template"]["metadata"]["labels"]
    assert service["ports"][0]["targetPort"] == container["ports"][0]["containerPort"] == 80
    [rule] = live("ingresses", "entrance", "/apis/networking.k8s.io/v1")["spec"]["rules"]
    backend = rule["http"]["paths"][0]["backend"]["service"]
    assert backend == {"name": "front", "port": {"number": 8080}}
    assert live("configmaps", "settings")["data"] == {"SITE_URL": f"http://{rule['host']}"}
    assert live("secrets", "credentials")["data"] == {"PASSWORD": "b3Blbi1zZXNhbWUtNDI="}

    (larger := tmp_path / "t.yaml").write_text(EXAMPLE.read_text().replace("\n  outputs:", MORE))
    apply(larger, "version=1.30")
    web = live("deployments", "web", "/apis/apps/v1")["spec"]["template"]["spec"]
    assert web["containers"][0]["image"] == "nginx:1.30"
    pod = live("deployments", "worker", "/apis/apps/v1")["spec"]["template"]["spec"]
    assert pod["volumes"] == [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    assert pod["containers"][0]["volumeMounts"] == [{"name": "data", "mountPath": "/data"}]
    assert pod["containers"][0]["workingDir"] == "/data"
    claim = live("persistentvolumeclaims", "data")["spec"]
    assert claim["resources"]["requests"] == {"storage": str(2**30)}
    assert not fleet.json("stack", "plan", "tosca-app", larger)["changes"]

    fleet.cli("stack", "destroy", "tosca-app", "--yes")
    assert not c1.get("/api/v1/namespaces/tosca-app")
