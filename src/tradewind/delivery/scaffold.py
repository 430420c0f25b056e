"""Writing a first service file for the chart or manifests in a folder."""

import re
from pathlib import Path

from tradewind.delivery.service_file import FILE_NAME
from tradewind.documents.loader import Reader, read_text
from tradewind.documents.writer import dump
from tradewind.errors import Conflict, Invalid, NotFound
from tradewind.render.manifests import KUSTOMIZATIONS, manifest_files
from tradewind.render.objects import parse_objects

_REST = """\
# clusterWide: true  # for CRDs, ClusterRoles or objects in other namespaces
# values:
#   image: {tag: "${{ version.name }}"}
groups:  # a cluster belongs to the first group that selects it
  all:
    clusters: "*"  # or by labels, such as env=prod
"""


def write_service_file(folder: Path, name: str | None) -> tuple[Path, dict[str, object]]:
    if (path := folder / FILE_NAME).exists():
        raise Conflict(f"{path} exists already")
    kind, location = _find_source(folder)
    if kind == "helm" and not name:
        chart = location / "Chart.yaml"
        metadata = next(iter(Reader(read_text(chart), str(chart))), None)
        name = metadata.get("name") if isinstance(metadata, dict) else None
    name = (
        re.sub(r"[^a-z0-9]+", "-", str(name or folder.resolve().name).lower())[:53].strip("-")
        or "app"
    )
    source = {kind: "." if location == folder else f"./{location.relative_to(folder)}"}
    head: dict[str, object] = {"kind": "Service", "name": name, "namespace": name, "source": source}
    path.write_text(dump([head]) + _REST)
    return path, head


def _find_source(folder: Path) -> tuple[str, Path]:
    for kind, markers in (("helm", ("Chart.yaml",)), ("kustomize", KUSTOMIZATIONS)):
        if any((folder / marker).exists() for marker in markers):
            return kind, folder
    charts = [path.parent for depth in ("*", "*/*") for path in folder.glob(f"{depth}/Chart.yaml")]
    overlays = [path.parent for marker in KUSTOMIZATIONS for path in folder.glob(f"*/{marker}")]
    for kind, found in (("helm", charts), ("kustomize", overlays)):
        if len(found) > 1:
            names = ", ".join(sorted(str(path.relative_to(folder)) for path in found))
            raise Conflict(f"there are several sources here ({names}); run this inside one of them")
        if found:
            return kind, found[0]
    tops = {
        path.relative_to(folder).parts[0] for path in manifest_files(folder) if _has_objects(path)
    }
    if not tops:
        raise NotFound(f"found no chart, kustomization or manifests in {folder.resolve()}")
    only = folder / min(tops)
    return "manifests", only if len(tops) == 1 and only.is_dir() else folder


def _has_objects(path: Path) -> bool:
    try:
        return bool(parse_objects(read_text(path), str(path)))
    except Invalid:
        return False
