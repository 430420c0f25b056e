import json
import secrets

import pytest

from tests.support.fleet import eventually


class Stack:
    """Drives one stack through a server's API."""

    def __init__(self, fleet, name=None):
        self.fleet, self.name = fleet, name or f"t{secrets.token_hex(4)}"

    def object(self, manifest, cluster="c1", **more):
        properties = {"Cluster": cluster, "Manifest": manifest}
        return {"Type": "Kubernetes::Object", "Properties": properties} | more

    def inside(self, manifest, **more):
        """In the namespace that `Home` makes."""
        metadata = manifest["metadata"] | {"namespace": {"Ref": "Home"}}
        return self.object(manifest | {"metadata": metadata}, **more)

    def home(self, **more):
        manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name}}
        return self.object(manifest, **more)

    def path(self, plural, name="", prefix="/api/v1"):
        return f"{prefix}/namespaces/{self.name}/{plural}/{name}".rstrip("/")

    def start(self, kind, resources=None, outputs=None, **asked):
        if resources:
            values = {name: {"Value": value} for name, value in (outputs or {}).items()}
            text = json.dumps({"Resources": resources} | ({"Outputs": values} if values else {}))
            asked["template"] = {"main": "main.json", "files": {"main.json": text}}
        return self.fleet.api.post("stacks", self.name, "operations", kind=kind, **asked)["id"]

    def finish(self, number, ends="succeeded"):
        def probe():
            return (found := self.fleet.api.get("stack-operations", number))["ended_at"] and found

        ended = eventually(probe, 90)
        assert ended["state"] == ends, f"{ended['state']}: {ended['message']}"
        return ended

    def run(self, kind, resources=None, *, ends="succeeded", **asked):
        return self.finish(self.start(kind, resources, **asked), ends)

    def apply(self, resources=None, **asked):
        return self.run("apply", resources, **asked)

    def refusal(self, resources=None, kind="apply", **asked):
        return self.run(kind, resources, ends="refused", **asked)["message"]

    def changes(self, resources=None, kind="plan", **asked):
        """For each resource, its action and what changes."""
        return {
            one["name"]: (
                one["action"],
                {c["path"]: (c["before"], c["after"]) for c in one["changes"]},
            )
            for one in self.run(kind, resources, **asked)["changes"]
        }

    def told(self, number):
        entries = self.fleet.api.get("stack-operations", number, "progress")["entries"]
        return "\n".join(f"{e['resource']} {e['state']} {e['message']}" for e in entries)


@pytest.fixture
def stack_on():
    return Stack


@pytest.fixture
def stack(fleet):
    return Stack(fleet)
