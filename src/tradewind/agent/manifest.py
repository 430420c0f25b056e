"""The objects that run an agent inside its cluster."""

from tradewind.agent import HOME
from tradewind.kube.objects import Json

NAME = "tradewind-agent"
# From the agent's peak with its helm children; docs/performance.md has the figure.
MEMORY_REQUEST, MEMORY_LIMIT = "64Mi", "512Mi"


def agent_objects(*, server: str, join_token: str, image: str) -> list[Json]:
    metadata = {"name": NAME, "namespace": HOME}
    labels = {"app.kubernetes.io/name": NAME}
    rbac = "rbac.authorization.k8s.io"
    token = {"secretKeyRef": {"name": NAME, "key": "join-token"}}
    container = {
        "name": "agent",
        "image": image,
        "command": ["tradewind", "agent", "--server", server],
        "env": [
            {"name": "TRADEWIND_JOIN_TOKEN", "valueFrom": token},
            {"name": "XDG_CACHE_HOME", "value": "/tmp/cache"},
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
        "volumeMounts": [{"name": "scratch", "mountPath": "/tmp"}],
    }
    pod = {
        "serviceAccountName": NAME,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": 65532,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": [{"name": "scratch", "emptyDir": {}}],
    }
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": HOME}},
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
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
