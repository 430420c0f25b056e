"""The parts of a connection through which a cloud is reached."""

from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from tradewind.documents.fields import shaped
from tradewind.documents.models import Document

RegionName = Annotated[str, shaped(r"[a-z]+(-[a-z0-9]+){2,3}", "a region, like eu-west-1")]


class Provider(Document):
    """A Terraform or OpenTofu provider, with one configuration."""

    name: Annotated[str, shaped(r"[a-z0-9][a-z0-9-]{0,62}", "a provider's name, like aws")]
    version: Annotated[str, shaped(r"[0-9][\w.-]{0,39}", "a version, like 6.46.0")]
    # Its `provider` block, and the variables of its process. Both may hold credentials.
    config: dict[str, JsonValue] = Field({}, repr=False)
    environment: dict[Annotated[str, shaped(r"[A-Za-z_]\w*", "a variable's name")], str] = Field(
        {}, repr=False
    )


class Aws(Document):
    """An account and region. Without keys, the server's own credentials are used."""

    region: RegionName
    access_key_id: str | None = Field(default=None, repr=False)
    secret_access_key: str | None = Field(default=None, repr=False)
    role_arn: str | None = None
    external_id: str | None = Field(default=None, repr=False)

    @model_validator(mode="after")
    def _has_both_keys(self) -> Self:
        if bool(self.access_key_id) != bool(self.secret_access_key):
            raise ValueError("`accessKeyId` and `secretAccessKey` go together")
        return self


def texts_in(value: JsonValue) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in texts_in(item)]
    return [value] if isinstance(value, str) else []
