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

Render = Callable[[Inputs], Awaitable[Rendered]]


async def render_with(values: dict[str, str], inputs: Inputs, render: Render) -> Rendered:
    """Twice. What differs from the render with stand-ins comes from a secret, in whatever form."""
    try:
        shown: Rendered | TradewindError = await render(inputs)
    except Invalid as error:  # a chart may parse its secret
        shown = error
    filled = {"values": swapped(inputs.values, values), "results": swapped(inputs.results, values)}
    try:
        real = await render(msgspec.structs.replace(inputs, **filled))
    except TradewindError as error:
        if isinstance(shown, TradewindError):
            raise shown from None
        raise (Unavailable if isinstance(error, Unavailable) else Invalid)(
            f"it renders with stand-ins for {', '.join(inputs.secrets)}, but not with the secrets. "
            "The cause is withheld, as it may quote them; does the chart `quote` them?"
        ) from None
    real.hidden = list(values.values())
    if isinstance(shown, Rendered):
        for ref in map(Ref.of, shown.objects + shown.hooks):
            if any(stand_in in ref.name + ref.namespace for stand_in in values):
                raise Invalid(f"{ref}: a name is public, and cannot hold a secret")
        public = set(_texts(shown.objects + shown.hooks))
        derived = set(_texts(real.objects + real.hooks)) - public
        real.derived = sorted(text for text in derived if len(text) >= SHORTEST)
        by_key = {Ref.of(item).key: item for item in real.objects}
        real.stand_ins = [item for item in shown.objects if item != by_key.get(Ref.of(item).key)]
    return real


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield from (data, *map(str.strip, data.splitlines()))
    elif isinstance(data, dict | list):
        for item in [*data, *data.values()] if isinstance(data, dict) else data:
            yield from _texts(item)
