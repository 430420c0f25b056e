"""Rendering with sealed secrets, so that nothing which leaves the cluster depends on them."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import msgspec

from tradewind.documents.placeholders import swapped
from tradewind.errors import Invalid, TradewindError, Unavailable
from tradewind.kube.masking import SHORTEST
from tradewind.kube.objects import Ref
from tradewind.protocol.messages import Inputs
from tradewind.render.objects import Rendered
from tradewind.render.source import Source

# So many characters of a secret in a name are no coincidence.
_TELLING = 8
Render = Callable[[Inputs], Awaitable[Rendered]]


async def render_with(
    values: dict[str, str], inputs: Inputs, source: Source, service: str, render: Render
) -> Rendered:
    """Twice. What differs from the render with stand-ins comes from a secret, in whatever form."""
    shown: Rendered | TradewindError
    try:
        shown = await render(inputs)
    except Invalid as error:  # a chart may parse its secret
        shown = error
    else:
        check_names(shown, inputs)
    filled = {"values": swapped(inputs.values, values), "results": swapped(inputs.results, values)}
    try:
        real = await render(msgspec.structs.replace(inputs, **filled))
    except TradewindError as error:
        if isinstance(shown, TradewindError):
            raise shown from None
        raise (Unavailable if isinstance(error, Unavailable) else Invalid)(
            f"it renders with stand-ins for {', '.join(inputs.secrets)}, but not with the secrets. "
            "The cause is withheld, as it may quote them. A chart should `quote` a secret, "
            "and a Secret takes plain text under `stringData`."
        ) from None
    real.hidden, texts = list(values.values()), set(_texts(real.objects + real.hooks))
    if isinstance(shown, Rendered):
        texts -= set(_texts(shown.objects + shown.hooks))
        by_key = {Ref.of(item).key: item for item in real.objects}
        real.stand_ins = [item for item in shown.objects if item != by_key.get(Ref.of(item).key)]
        public = " ".join(_names(shown))
    else:  # with nothing to compare, only what the publisher wrote is known to be no secret
        written = msgspec.msgpack.encode([source, inputs])
        texts = {text for text in texts - _names(real) if text.encode() not in written}
        public = written.decode(errors="replace")
    real.derived = sorted(text for text in texts if len(text) >= SHORTEST)
    hidden = "\n".join(real.hidden).lower()
    for whole in _names(real):
        name = whole.replace(service, "\0").replace(inputs.policy.namespace, "\0")
        pieces = (name[n : n + _TELLING] for n in range(len(name) - _TELLING + 1))
        if any(piece in hidden and piece not in public for piece in pieces):
            raise Invalid("an object's name is public, and cannot hold part of a secret")
    return real


def check_names(rendered: Rendered, inputs: Inputs) -> None:
    for name in _names(rendered):
        if any(stand_in in name for stand_in in inputs.secrets.values()):
            raise Invalid(f"{name}: an object's name is public, and cannot hold a secret")


def _names(rendered: Rendered) -> set[str]:
    refs = map(Ref.of, rendered.objects + rendered.hooks)
    return {name for ref in refs for name in (ref.name, ref.namespace)}


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield from (data, *map(str.strip, data.splitlines()))
    elif isinstance(data, dict | list):
        for item in [*data, *data.values()] if isinstance(data, dict) else data:
            yield from _texts(item)
