"""Keeping the values of Secrets out of everything that leaves a cluster."""

import base64
import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from tradewind.kube.objects import SECRET, Json, group_kind

MASK = "***"
# Masking shorter values wherever they occur would garble every message.
SHORTEST = 6


class Masker:
    def __init__(
        self, objects: Iterable[Json], *, secrets: Iterable[str] = (), derived: Iterable[str] = ()
    ) -> None:
        """`secrets` are hidden however short they are, and in the spellings that errors use."""
        texts = [*derived, *(form for value in secrets for form in _encodings(value))]
        forms = {form for text in texts for form in _quotings(text)} - {""}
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


def _quotings(text: str) -> set[str]:
    """As it is, and as Python and Go would quote it."""
    quoted = json.dumps(text, ensure_ascii=False)[1:-1]
    for_html = re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
    return {text, quoted, for_html, json.dumps(text)[1:-1], repr(text)[1:-1]}


def _encodings(value: str) -> set[str]:
    lines = {line.strip() for line in value.splitlines() if len(line.strip()) >= SHORTEST}
    found = {value, value.strip(), *lines}
    found |= {quote(value, safe=""), quote_plus(value), base64.b64encode(value.encode()).decode()}
    for offset in range(3):  # inside a longer base64 text, only whole groups of three are the same
        part = value.encode()[offset:]
        if len(part) >= SHORTEST:
            found.add(base64.b64encode(part[: len(part) // 3 * 3]).decode())
    return found
