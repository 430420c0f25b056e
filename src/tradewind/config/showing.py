"""Showing config. Of a secret, only its id and its services are shown."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from tradewind.config.tree import Offer, Revision
from tradewind.errors import Invalid
from tradewind.storage.paging import Page
from tradewind.storage.views import View


class Value(View):
    key: str
    value: Any = None
    file: str | None = None
    error: str | None = None


def shown(offer: Offer, value: Any) -> Any:
    return f"(secret {value[:8]}, for {', '.join(offer.services)})" if offer.services else value


def everything(revision: Revision, page: Page) -> list[Value]:
    offers = (
        (name, offer.file, offer)
        for name, entry in ((str(key), entry) for key, entry in revision.entries.items())
        for offer in entry.offers
    )
    return [
        Value(key=key, value=shown(offer, offer.value), file=file)
        for key, file, offer in page.part(offers, itemgetter(0, 1))
    ]


def for_cluster(revision: Revision, labels: Mapping[str, str], page: Page) -> list[Value]:
    found = []
    for key, entry in revision.entries.items():
        try:
            found += [
                Value(key=".".join(path), value=shown(offer, value), file=offer.file)
                for path, value, offer in entry.settings(labels)
            ]
        except Invalid as error:
            found.append(Value(key=str(key), error=str(error)))
    return page.part(found, lambda value: (value.key, value.file or ""))
