"""Keeping the values of Secrets out of everything that leaves a cluster."""

import base64
from collections.abc import Iterable
from typing import Any

from tradewind.kube.objects import SECRET, Json, group_kind

MASK = "***"
# Masking shorter values wherever they occur would garble every message.
SHORTEST = 6


class Masker:
    def __init__(self, objects: Iterable[Json]) -> None:
        forms = set()
        for item in objects:
            if group_kind(item) == SECRET:
                for encoded in (item.get("data") or {}).values():
                    plain = base64.b64decode(encoded).decode(errors="replace").strip()
                    if len(plain) >= SHORTEST:
                        forms |= {encoded, plain}
        self._forms = sorted(forms, key=len, reverse=True)

    def text(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, MASK)
        return text

    def data(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: self.data(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self.data(value) for value in data]
        return self.text(data) if isinstance(data, str) else data

    def object(self, item: Json) -> Json:
        if group_kind(item) == SECRET and item.get("data"):
            item = item | {"data": dict.fromkeys(item["data"], MASK)}
        # Names are public, even one that a Secret also holds, such as a database's.
        identity = {k: v for k, v in item["metadata"].items() if k in ("name", "namespace")}
        masked: Json = self.data(item)
        return masked | {"metadata": masked["metadata"] | identity}
