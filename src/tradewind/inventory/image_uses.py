"""Which clusters and accounts run an image: a count for each image in each scope."""

from collections.abc import Mapping

import sqlalchemy as sa

from tradewind.fleet.clusters import clusters
from tradewind.inventory import freshness
from tradewind.inventory.freshness import IS_SHOWN, SCOPES, Clock, is_among
from tradewind.inventory.images import Image, Wanted, key_of, wanted
from tradewind.inventory.tables import accounts, image_uses
from tradewind.storage.database import Transaction
from tradewind.storage.paging import Page
from tradewind.storage.views import Time, View

_DELETE_UNUSED = image_uses.delete().where(
    *(column == sa.bindparam(f"this_{column.name}") for column in image_uses.primary_key),
    image_uses.c.workloads <= 0,
)


class ImageUse(View):
    image: str
    workloads: int
    # Those of ECS. Most belong to a service, which is among the workloads.
    tasks: int
    clusters: list[str]
    accounts: list[str]
    # Those among the clusters, and among the accounts, whose inventory is stale.
    stale: list[str]
    stale_accounts: list[str]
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
    """Each image that matches, with all that run it. The most widely run comes first."""
    is_stale, is_task = freshness.why_stale(clock) != "", is_among(["EcsTask.ecs.aws"])
    query = sa.select(
        image_uses.c.image,
        sa.func.sum(sa.case((is_task, 0), else_=image_uses.c.workloads)).label("workloads"),
        sa.func.sum(sa.case((is_task, image_uses.c.workloads), else_=0)).label("tasks"),
        sa.func.nullif(sa.func.min(freshness.observed_at(clock)), 0).label("observed_at"),
    )
    names = {
        "clusters": clusters.c.name,
        "accounts": accounts.c.name,
        "stale": sa.case((is_stale, clusters.c.name)),
        "stale_accounts": sa.case((is_stale, accounts.c.name)),
    }
    query = query.add_columns(
        *(sa.func.aggregate_strings(n, " ").label(k) for k, n in names.items())
    )
    query = query.select_from(image_uses.join(SCOPES)).where(IS_SHOWN, are_of(wanted(text)))
    query = query.where(~is_among(["TaskDefinition.ecs.aws"]))  # to be registered is not to run
    found = [
        ImageUse.model_validate({**row} | {k: sorted(set((row[k] or "").split())) for k in names})
        for row in connection.execute(query.group_by(image_uses.c.image)).mappings()
    ]
    return page.part(
        found, lambda use: (f"{10**9 - len(use.clusters) - len(use.accounts):010}", use.image)
    )
