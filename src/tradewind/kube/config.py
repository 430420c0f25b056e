"""Finding a cluster and our identity in it, from a kubeconfig or from the pod we run in."""

import base64
import os
from pathlib import Path

from msgspec import Struct

from tradewind.documents.loader import load_mapping, read_text
from tradewind.errors import Invalid
from tradewind.kube.objects import Json, maps
from tradewind.transport import is_exposed

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_FILE_FIELDS = ("certificate-authority", "client-certificate", "client-key")


class Access(Struct):
    """One context of a kubeconfig, with the files it names read in."""

    cluster: Json
    user: Json

    def as_kubeconfig(self) -> Json:
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "only",
            "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
            "clusters": [{"name": "only", "cluster": self.cluster}],
            "users": [{"name": "only", "user": self.user}],
        }


def load(path: Path | None = None, context: str | None = None) -> Access:
    if path is None and not os.environ.get("KUBECONFIG") and _SERVICE_ACCOUNT.exists():
        return _in_cluster()
    listed = os.environ.get("KUBECONFIG", "").split(os.pathsep)[0]
    path = path or Path(listed or Path.home() / ".kube/config")
    return parse(load_mapping(read_text(path), str(path)), str(path), context, folder=path.parent)


def parse(
    config: Json, name: str, context: str | None = None, *, folder: Path | None = None
) -> Access:
    """Without a folder, the kubeconfig came from elsewhere and may not name our files."""

    def entry(section: str, wanted: object) -> Json:
        for item in maps(config.get(section + "s")):
            if item.get("name") == wanted and isinstance(body := item.get(section) or {}, dict):
                return dict(body)
        raise Invalid(f"{name}: no {section} named {wanted!r}")

    def read(file: object) -> str:
        if folder is None:
            raise Invalid(f"{name}: it refers to the file {file}; embed the data instead")
        return read_text(folder / str(file))

    if not (context := context or config.get("current-context")):
        raise Invalid(f"{name}: it has no current-context")
    chosen = entry("context", context)
    cluster, user = entry("cluster", chosen.get("cluster")), entry("user", chosen.get("user"))
    if not str(cluster.get("server")).startswith(("https://", "http://")):
        raise Invalid(f"{name}: the cluster's `server` must be an https:// address")
    if user and is_exposed(cluster["server"]):
        raise Invalid(
            f"{name}: its credentials would be sent in the clear; use an https:// address"
        )
    if user.get("auth-provider") or user.get("username"):
        raise Invalid(f"{name}: use a token, a client certificate or an exec plug-in to sign in")
    for section in (cluster, user):
        for field in _FILE_FIELDS:
            if file := section.pop(field, None):
                section[f"{field}-data"] = base64.b64encode(read(file).encode()).decode()
    if file := user.pop("tokenFile", None):
        user["token"] = read(file).strip()
    if plugin := user.get("exec"):
        if not isinstance(plugin, dict) or not isinstance(command := plugin.get("command"), str):
            raise Invalid(f"{name}: `exec` needs a command")
        if folder and "/" in command:
            user["exec"] = {**plugin, "command": str((folder / command).absolute())}
    return Access(cluster, user)


def _in_cluster() -> Access:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    files = Access({"server": server, "certificate-authority": "ca.crt"}, {"tokenFile": "token"})
    return parse(files.as_kubeconfig(), "the pod's service account", folder=_SERVICE_ACCOUNT)
