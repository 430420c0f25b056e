"""Which properties hold secrets. No schema tells, so their names must."""

import re
from typing import Any

_NAMES = re.compile(
    r"(?i)(passwords?|passphrase|secret(string|value)?|keytab|credential|^token|hostkeybody"
    r"|(access|api|private|preshared|secret)_?key(value)?"
    r"|(access|auth|bearer|refresh|secret|session)_?token)$"
)


def secrets_in(value: Any, name: str = "") -> list[str]:
    if isinstance(value, dict):
        return [text for key, item in value.items() for text in secrets_in(item, key)]
    if isinstance(value, list):
        return [text for item in value for text in secrets_in(item, name)]
    is_text = isinstance(value, str) and value and not value.startswith(("arn:", "{{resolve:"))
    return [value] if is_text and _NAMES.search(name) else []
