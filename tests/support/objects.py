"""Small Kubernetes objects for tests."""

import base64

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
RBAC = "rbac.authorization.k8s.io/v1"


def item(api_version, kind, name, annotations=None, namespace=None, **body):
    metadata = {"name": name, "annotations": annotations, "namespace": namespace}
    present = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": api_version, "kind": kind, "metadata": present, **body}


def config_map(name="settings", annotations=None, namespace=None, **data):
    return item("v1", "ConfigMap", name, annotations, namespace, data=data or {"key": "value"})


def secret(name="login", annotations=None, **string_data):
    return item("v1", "Secret", name, annotations, stringData=string_data)


def pod_template(label, image, container=None, **spec):
    containers = [{"name": "main", "image": image, **(container or {})}]
    return {"metadata": {"labels": {"app": label}}, "spec": {"containers": containers, **spec}}


def deployment(
    name="web",
    image="web:1",
    label="web",
    annotations=None,
    container=None,
    kind="Deployment",
    **spec,
):
    template = pod_template(label, image, container)
    body = {"selector": {"matchLabels": {"app": label}}, "template": template, **spec}
    return item("apps/v1", kind, name, annotations, spec=body)


def job(name="task", image="task:1", annotations=None, pod=None, container=None, **spec):
    template = pod_template(name, image, container, restartPolicy="Never", **(pod or {}))
    return item(
        "batch/v1", "Job", name, annotations, spec={"template": template, "backoffLimit": 0, **spec}
    )


def hook(phases, weight=None, policy=None):
    found = {
        "helm.sh/hook": phases,
        "helm.sh/hook-weight": weight,
        "helm.sh/hook-delete-policy": policy,
    }
    return {key: str(value) for key, value in found.items() if value is not None}


def claim(name="data", annotations=None, **spec):
    wanted = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return item("v1", "PersistentVolumeClaim", name, annotations, spec=wanted | spec)


def crd(group, fields=("size",), versions=("v1",), description=""):
    spec = {"type": "object", "description": description}
    spec["properties"] = {field: {"type": "string"} for field in fields}
    status = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": status}}}
    served = [
        {
            "name": name,
            "served": True,
            "storage": name == versions[0],
            "schema": schema,
            "subresources": {"status": {}},
        }
        for name in versions
    ]
    names = {"kind": "Widget", "plural": "widgets"}
    body = {"group": group, "scope": "Namespaced", "names": names, "versions": served}
    return item(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"widgets.{group}", spec=body
    )


def widget(group, version="v1", name="one", **spec):
    return item(f"{group}/{version}", "Widget", name, spec=spec or {"size": "small"})


def webhook(name, namespace, **client_config):
    """It refuses every ConfigMap of the namespace, since its Service has no endpoints."""
    entry = {
        "name": "check.example.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"namespace": namespace, "name": "nobody"}, **client_config},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [
            {
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "operations": ["CREATE", "UPDATE"],
                "resources": ["configmaps"],
            }
        ],
    }
    return item(
        "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name, webhooks=[entry]
    )


def uid(live):
    return live["metadata"]["uid"]


def version(live):
    return int(live["metadata"]["resourceVersion"])


def decoded(live):
    return {key: base64.b64decode(value).decode() for key, value in live.get("data", {}).items()}


def image_of(live):
    return live["spec"]["template"]["spec"]["containers"][0]["image"]
