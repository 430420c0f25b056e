"""Dynamic references, like `{{resolve:ssm:/name}}`."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from tradewind.connections.aws import Account
from tradewind.documents.scalars import as_text
from tradewind.errors import Invalid, NotFound
from tradewind.stacks.drivers.aws.coercion import parsed
from tradewind.stacks.templates.values import UNKNOWN, leaves, mapped

_REFERENCE = re.compile(r"\{\{resolve:([^{}]*)\}\}")


def references_in(value: Any) -> set[str]:
    texts = (leaf for leaf in leaves(value) if isinstance(leaf, str))
    return {found for text in texts for found in _REFERENCE.findall(text)}


@dataclass
class Resolved:
    values: dict[str, Any] = field(default_factory=dict)
    secrets: list[str] = field(default_factory=list)

    def put_into(self, value: Any) -> Any:
        """A reference that was not looked up stays as it is."""

        def filled(leaf: Any) -> Any:
            if not isinstance(leaf, str):
                return leaf
            if any(self.values.get(one) is UNKNOWN for one in _REFERENCE.findall(leaf)):
                return UNKNOWN
            return _REFERENCE.sub(lambda found: self.values.get(found[1], found[0]), leaf)

        return mapped(value, filled)


async def resolve(account: Account, references: set[str], may_come: set[str]) -> Resolved:
    """Those that `may_come` are UNKNOWN if they are missing, since the apply may make them."""
    resolved = Resolved()
    for reference in sorted(references):
        service, _, key = reference.partition(":")
        try:
            if service == "secretsmanager":
                value = await _secret(account, key)
            elif service in ("ssm", "ssm-secure"):
                value = await stored_parameter(account, key, is_secure=service == "ssm-secure")
            else:
                raise Invalid(f"{service} is none of ssm, ssm-secure and secretsmanager")
        except NotFound:
            if reference not in may_come:
                raise
            resolved.values[reference] = UNKNOWN
        else:
            resolved.values[reference] = value
            resolved.secrets += [value] * (service != "ssm")
    return resolved


async def stored_parameter(account: Account, name: str, *, is_secure: bool = False) -> str:
    found = await account.find("ssm", "get_parameter", Name=name, WithDecryption=is_secure)
    if not found:
        raise NotFound(f"the parameter store of {account.region} has no {name}")
    if found["Parameter"]["Type"] == "SecureString" and not is_secure:
        raise Invalid(f"the parameter {name} is secret; write {{{{resolve:ssm-secure:{name}}}}}")
    return str(found["Parameter"]["Value"])


async def _secret(account: Account, key: str) -> str:
    """The key is `ID:SecretString:JSON_KEY:STAGE:VERSION`, and all but the id may be empty."""
    parts, width = key.split(":"), 7 if key.startswith("arn:") else 1
    name, (form, wanted, stage, version, *more) = ":".join(parts[:width]), parts[width:] + [""] * 4
    if form not in ("", "SecretString") or any(more) or (stage and version):
        raise Invalid("write {{resolve:secretsmanager:ID:SecretString:KEY:STAGE}} or :KEY::VERSION")
    which = {"VersionStage": stage} if stage else {"VersionId": version} if version else {}
    found = await account.find("secretsmanager", "get_secret_value", SecretId=name, **which)
    if not found or "SecretString" not in found:
        raise NotFound(f"there is no secret {name} that holds text")
    if not wanted:
        return str(found["SecretString"])
    if not isinstance(fields := parsed(found["SecretString"]), dict) or wanted not in fields:
        raise NotFound(f"the secret {name} has no key {wanted}")
    value = fields[wanted]
    return json.dumps(value) if isinstance(value, dict | list) else as_text(value)
