"""A Secret's `stringData`."""

import base64

from tradewind.errors import Invalid
from tradewind.kube.objects import Json, describe


def fold_string_data(secret: Json) -> None:
    """The server moves `stringData` to `data`, where we would not own it and could not drop it."""
    sections = {
        "data": secret.get("data") or {},
        "stringData": secret.pop("stringData", None) or {},
    }
    data = {}
    for section, values in sections.items():
        if not isinstance(values, dict):
            raise Invalid(f"{describe(secret)}: {section} must be a map")
        for key, value in values.items():
            # Checked here because the server's own message would quote the value.
            if not isinstance(value := "" if value is None else value, str):
                raise Invalid(f"{describe(secret)}: {section}.{key} must be text; quote it")
            try:
                raw = value.encode() if section == "stringData" else _decode(value)
            except ValueError:
                raise Invalid(f"{describe(secret)}: data.{key} is not base64") from None
            data[key] = base64.b64encode(raw).decode()
    secret.pop("data", None)
    if data:
        secret["data"] = data


def _decode(value: str) -> bytes:
    return base64.b64decode(value.replace("\n", "").replace("\r", ""), validate=True)
