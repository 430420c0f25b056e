"""The objects that run an agent inside its cluster."""

import re
from pathlib import Path

from tradewind.agent import HOME
from tradewind.documents.loader import read_text
from tradewind.kube.objects import Json
from tradewind.transport import ALLOW_HTTP, CA, Route, is_exposed

NAME = "tradewind-agent"
# From the agent's peak with its helm children; docs/performance.md has the figure.
MEMORY_REQUEST, MEMORY_LIMIT = "64Mi", "512Mi"


def agent_objects(*, route: Route, join_token: str, image: str) -> list[Json]:
    files = {"ca.pem": _certificates(route.ca)} if route.ca and route.is_encrypted else {}
    settings = {"XDG_CACHE_HOME": "/tmp/cache"}
    settings |= {CA: "/etc/tradewind/ca.pem"} if files else {}
    settings |= {ALLOW_HTTP: "1"} if is_exposed(route.url) else {}
    metadata = {"name": NAME, "namespace": HOME}
    labels = {"app.kubernetes.io/name": NAME}
    rbac = "rbac.authorization.k8s.io"
    token = {"secretKeyRef": {"name": NAME, "key": "join-token"}}
    container = {
        "name": "agent",
        "image": image,
        "command": ["tradewind", "agent", "--server", route.url],
        "env": [
            {"name": "TRADEWIND_JOIN_TOKEN", "valueFrom": token},
            *({"name": name, "value": value} for name, value in settings.items()),
        ],
        "resources": {
            "requests": {"cpu": "20m", "memory": MEMORY_REQUEST},
            "limits": {"memory": MEMORY_LIMIT},
        },
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [
            {"name": "scratch", "mountPath": "/tmp"},
            {"name": "trust", "mountPath": "/etc/tradewind"},
        ],
    }
    pod = {
        "serviceAccountName": NAME,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": 65532,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": [
            {"name": "scratch", "emptyDir": {}},
            {"name": "trust", "configMap": {"name": NAME}},
        ],
    }
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": HOME}},
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": files},
        {
            "apiVersion": f"{rbac}/v1",
            "kind": "ClusterRoleBinding",
            "metadata": {"name": NAME},
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", **metadata}],
        },
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": metadata,
            "stringData": {"join-token": join_token},
        },
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": metadata,
            "spec": {
                "replicas": 1,
                "strategy": {"type": "Recreate"},  # two agents must never run at once
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": pod},
            },
        },
    ]


def _certificates(path: str) -> str:
    """Without any private key that shares their file."""
    pattern = r"(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----"
    return "\n".join(re.findall(pattern, read_text(Path(path)))) + "\n"
