"""Templates of the toy driver's things."""

import os
from pathlib import Path


def ref(name):
    return {"Ref": name}


def toy(*needs, type="Thing", attributes=None, **properties):
    properties |= {"Needs": [ref(name) for name in needs]} if needs else {}
    return {"Type": f"Toy::{type}", "Properties": properties} | (attributes or {})


def template(outputs=None, parameters=None, **resources):
    outputs = {name: {"Value": value} for name, value in (outputs or {}).items()}
    return {"Parameters": parameters or {}, "Resources": resources, "Outputs": outputs}


def lend_to_servers(monkeypatch, world):
    """Those that are started after this have the toy driver."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "drivers"), prepend=os.pathsep)
    monkeypatch.setenv("TOY_WORLD", str(world))
