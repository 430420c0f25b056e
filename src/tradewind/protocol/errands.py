"""What a stack asks of a cluster about one object, and the answer."""

from typing import Any, Literal

from msgspec import Struct

# An annotation like `shop/MARK`, or `shop/retained` once that stack has let go of the object.
STACK, RETAINED = "tradewind/stack", "retained"
# `scope` tells whether the kind has namespaces. `try` is a dry run, and `judge` adds health.
# `import` is the first update of an object that another tool has made.
Verb = Literal["scope", "look", "try", "judge", "create", "update", "import", "release", "delete"]
# `missing` is about its namespace or its kind.
State = Literal["done", "waiting", "missing", "refused", "unavailable"]


class Errand(Struct, frozen=True, omit_defaults=True):
    verb: Verb
    # The whole manifest for those that apply it. Others need only what names it.
    item: dict[str, Any]
    stack: str
    mark: str
    # Of the object that the stack holds, if it holds one.
    uid: str = ""
    # A team's stack, which gets the rights for this one namespace or cluster-scoped kind.
    is_confined: bool = True
    makes_namespace: bool = False


class Finding(Struct, frozen=True, omit_defaults=True):
    live: dict[str, Any] | None = None
    is_ours: bool = False
    # Who else has it, like `the service billing`.
    owner: str = ""
    # None if the cluster does not serve the kind, and then `message` says so.
    is_namespaced: bool | None = None
    # What a dry run gave, if one was possible, or else the fields that cannot change.
    tried: dict[str, Any] | None = None
    immutable: list[str] = []
    state: State = "done"
    message: str = ""
