"""Which clusters run an image: a count for each image in each scope."""

from collections.abc import Mapping

import sqlalchemy as sa

from tradewind.inventory import freshness
from tradewind.inventory.freshness import IS_SHOWN, LOCATION, SCOPES, Clock
from tradewind.inventory.images import Image, Wanted, key_of, wanted
from tradewind.inventory.tables import image_uses, scopes
from tradewind.storage.database import Transaction
from tradewind.storage.paging import Page
from tradewind.storage.views import Time, View, moment

_DELETE_UNUSED = image_uses.delete().where(
    *(column == sa.bindparam(f"this_{column.name}") for column in image_uses.primary_key),
    image_uses.c.workloads <= 0,
)


class ImageUse(View):
    image: str
    workloads: int
    clusters: list[str]
    # Those among them whose inventory is stale.
    stale: list[str]
    # The oldest of their observations.
    observed_at: Time | None


def count(transaction: Transaction, more: Mapping[tuple[int, str], int]) -> None:
    """Keyed by scope and image. Fewer are negative."""
    rows, fallen = [], []
    for (scope_id, reference), number in more.items():
        image = Image.parse(reference)
        key = {"name": image.name, "scope_id": scope_id, "image": reference}
        if number:
            about = {"key": key_of(reference), "digest": image.digest or None, "workloads": number}
            rows.append(key | about)
        if number < 0:
            fallen.append({f"this_{name}": value for name, value in key.items()})
    transaction.upsert(image_uses, rows, summed=["workloads"])
    if fallen:
        transaction.execute(_DELETE_UNUSED, fallen)


def are_of(image: Wanted) -> sa.ColumnElement[bool]:
    return sa.and_(
        image_uses.c.digest == image.digest if image.digest else image_uses.c.name == image.name,
        *(image_uses.c.key.contains(part, autoescape=True) for part in image.parts),
    )


def of_image(connection: sa.Connection, text: str, page: Page, clock: Clock) -> list[ImageUse]:
    """Each image that matches, with all its clusters. The most widely run comes first."""
    is_stale = freshness.why_stale(clock) != ""
    confirmed_at = sa.func.coalesce(scopes.c.observed_at, 0)
    observed_at = sa.case(
        (is_stale | scopes.c.is_polled, confirmed_at), else_=clock.now - clock.lag
    )
    query = sa.select(
        image_uses.c.image,
        sa.func.sum(image_uses.c.workloads),
        sa.func.aggregate_strings(LOCATION, " "),
        sa.func.aggregate_strings(sa.case((is_stale, LOCATION)), " "),
        sa.func.min(observed_at),
    )
    query = query.select_from(image_uses.join(SCOPES)).where(IS_SHOWN, are_of(wanted(text)))
    found = [
        ImageUse(
            image=image,
            workloads=workloads,
            clusters=sorted(set(locations.split())),
            stale=sorted(set((stale or "").split())),
            observed_at=moment(oldest) if oldest else None,
        )
        for image, workloads, locations, stale, oldest in connection.execute(
            query.group_by(image_uses.c.image)
        )
    ]
    return page.part(found, lambda use: (f"{10**9 - len(use.clusters):010}", use.image))
