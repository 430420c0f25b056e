"""A resource's `AWS::CloudFormation::Init` metadata. All of it is checked before any is applied."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, JsonValue, ValidationError, model_validator

from tradewind.documents.fields import shaped
from tradewind.documents.models import Document, problems
from tradewind.errors import Invalid, near_miss

KEYS = ("AWS::CloudFormation::Init", "Tradewind::Init")
MAX_CONFIGS = 1000
_Path = Annotated[str, shaped(r"/[^\x00]*", "an absolute path")]
# It goes into a command, where it must not pass for an option.
_Word = Annotated[str, shaped(r"[\w@/][^\s\x00]*", "a name with no spaces")]
Manager = Literal["apt", "yum", "dnf", "zypper", "rpm", "python", "rubygems"]


class _Part(Document):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class File(_Part):
    content: JsonValue = None
    source: Annotated[str, shaped(r"https?://\S+", "an http or https address")] | None = None
    encoding: Literal["plain", "base64"] = "plain"
    # Six digits that start with 120 make a link to `content`.
    mode: Annotated[str, shaped(r"(120|00|10|0)?[0-7]{3,4}", "octal, like 000644")] | None = None
    owner: str | None = None
    group: str | None = None

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if (self.content is None) == (self.source is None):
            raise ValueError("give either `content` or `source`")
        return self


class Command(_Part):
    command: str | list[str]
    test: str | list[str] | None = None
    env: dict[str, str] | None = None
    cwd: str | None = None
    ignore_errors: bool = False
    # Only Windows waits.
    wait_after_completion: str | None = None


class Service(_Part):
    enabled: bool | None = None
    ensure_running: bool | None = None
    # It is restarted when one of these has been changed or run.
    files: list[str] = []
    sources: list[str] = []
    packages: dict[str, list[str]] = {}
    commands: list[str] = []


class Group(_Part):
    gid: int | None = None


class User(_Part):
    uid: int | None = None
    groups: list[_Word] = []
    home_dir: _Path | None = None


class Config(_Part):
    packages: dict[Manager, dict[_Word, list[_Word] | Literal[""] | _Word | None]] = {}
    groups: dict[_Word, Group] = {}
    users: dict[_Word, User] = {}
    sources: dict[_Path, Annotated[str, shaped(r"https?://\S+", "an http or https address")]] = {}
    files: dict[_Path, File] = {}
    commands: dict[str, Command] = {}
    services: dict[Literal["systemd", "sysvinit"], dict[_Word, Service]] = {}


def chosen(metadata: Any, sets: list[str]) -> list[Config]:
    """Those of these config sets, in order."""
    init = next(
        (metadata[key] for key in KEYS if isinstance(metadata, dict) and key in metadata), None
    )
    if not isinstance(init, dict):
        raise Invalid(f"the resource's Metadata has no {KEYS[0]}")
    known, names = init.get("configSets") or {"default": ["config"]}, list[str]()
    due: list[Any] = [{"ConfigSet": name} for name in reversed(sets or ["default"])]
    for _ in range(MAX_CONFIGS):
        match due.pop() if due else None:
            case None:
                return [_config(init, name) for name in names]
            case {"ConfigSet": str(name)} if name in known:
                due += reversed(known[name]) if isinstance(known[name], list) else [known[name]]
            case {"ConfigSet": name}:
                raise Invalid(f"there is no config set {name}{near_miss(str(name), known)}")
            case name:
                names.append(str(name))
    raise Invalid("its config sets include each other without end")


def _config(init: dict[str, Any], name: str) -> Config:
    if name not in init:
        raise Invalid(f"there is no config {name}{near_miss(name, init)}")
    try:
        return Config.model_validate(init[name] or {})
    except ValidationError as error:
        lines = (
            f"{'.'.join(map(str, (name, *at)))}: {cause}" for at, cause in problems(Config, error)
        )
        raise Invalid("\n".join(lines)) from None
