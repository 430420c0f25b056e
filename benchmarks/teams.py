"""Config, secrets, grants and the audit log, through the command. See docs/performance.md."""

import argparse
import base64
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import pyrage
import yaml

from tradewind.cli.publishing import upload
from tradewind.config import sealing
from tradewind.delivery import service_file
from tradewind.sandbox.fleet import TRADEWIND, Sandbox

READERS = [f"reader-{number}" for number in range(10)]


def require(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"wrong result: {what}")


def write(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def service(folder: Path, name: str, **data: str) -> Path:
    spec = {
        "kind": "Service",
        "name": name,
        "owners": ["team:t0"],
        "source": {"manifests": "object.json"},
    }
    write(folder / name / "tradewind.yaml", spec | {"groups": {"all": {"clusters": "env=prod"}}})
    write(
        folder / name / "object.json",
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": data},
    )
    return folder / name


def floor(clusters: int) -> float:
    """Reading a file for each cluster, opening its secret and sealing it again."""
    key = pyrage.x25519.Identity.generate()
    text = json.dumps({"secrets": {"db": sealing.seal(str(key.to_public()), READERS, b"password")}})
    started = time.perf_counter()
    for _ in range(clusters):
        sealed = yaml.load(text, yaml.CSafeLoader)["secrets"]["db"].removeprefix(sealing.PREFIX)
        pyrage.encrypt(pyrage.decrypt(base64.b64decode(sealed), [key]), [key.to_public()])
    return time.perf_counter() - started


def measure(sandbox: Sandbox, clusters: int) -> dict[str, float]:
    api, folder, figures = sandbox.start_server(), sandbox.folder, {"floor_s": floor(clusters)}
    tree, services = folder / "tree", clusters * 14 // 100

    def run(figure: str, *arguments: object, token: str = api.token, stdin: str = "") -> Any:
        env = os.environ | {"TRADEWIND_SERVER": api.server, "TRADEWIND_TOKEN": token}
        command = [*TRADEWIND, *map(str, arguments), "-o", "json"]
        started = time.perf_counter()
        output = subprocess.check_output(command, env=env, input=stdin.encode())
        figures[f"{figure}_s"] = time.perf_counter() - started
        return json.loads(output)

    def publish(paths: list[Path]) -> None:
        api.post(
            "publications", version="1", drafts=upload(api, [service_file.load(p) for p in paths])
        )

    grant = {"kind": "Grant", "clusters": "env=prod"}
    grants = [
        grant
        | {"name": f"t{n}", "teams": [f"team:t{n}"], "namespaces": [f"t{n}-*"], "config": [f"t{n}"]}
        for n in range(services // 4)
    ]
    api.post("apply", documents=grants)
    public = api.get("key")["public_key"]
    write(tree / "values.yaml", {"config": {"level": "info"}})
    for number in range(clusters):
        sealed = sealing.seal(public, READERS, f"password {number}".encode())
        write(tree / f"id={number}/values.yaml", {"secrets": {"db": sealed}})
    require(
        len(run("first_push", "config", "push", tree)["changes"]) == clusters + 1, "the changes"
    )

    publish(
        [
            service(folder, name, level="${{ config.level }}", db="${{ secrets.db }}")
            for name in READERS
        ]
    )
    for name in READERS:  # with no cluster yet, this only sets the default
        api.post("services", name, "deploy", version="1")
    for number in range(clusters):
        api.post("clusters", name=f"c{number}", labels={"env": "prod", "id": str(number)})
    publish([service(folder, f"other-{number}") for number in range(services - len(READERS))])

    sealed = run("seal", "secret", "seal", *(f"--service={name}" for name in READERS), stdin="new")
    write(tree / "id=7/values.yaml", {"secrets": {"db": sealed["sealed"]}})
    affected = run("push_one_secret", "config", "push", tree)["affected"]
    require([one["clusters"] for one in affected] == [["c7"]] * len(READERS), "who gets one secret")
    write(tree / "values.yaml", {"config": {"level": "warn"}})
    affected = run("push_for_all", "config", "push", tree)["affected"]
    require([len(one["clusters"]) for one in affected] == [clusters] * len(READERS), "who gets it")
    require(len(run("show", "config", "show", "--cluster", "c7")) == 2, "the values")
    require(
        len(run("pull", "config", "pull", folder / "copy")["changed"]) == clusters + 1, "the copy"
    )

    team = api.post("tokens", name="team", teams=["t0"])["token"]
    new = service(folder, "t0-new")
    require(
        run("team_publish", "publish", new, "--version", "1", token=team)["created"], "the publish"
    )
    require(run("rotate", "key", "rotate")["public_key"] != public, "the key")
    require(
        len(run("audit", "audit", "--cluster", "c7", "--action", "cluster.added")) == 1, "the entry"
    )
    figures["audit_entries"] = len(run("export", "audit", "--all"))
    require(figures["audit_entries"] > clusters, "the export")
    return {name: round(value, 2) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, nargs="+", default=[1000, 10_000])
    figures = {}
    for clusters in parser.parse_args().clusters:
        with Sandbox() as sandbox:
            figures[clusters] = measure(sandbox, clusters)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
