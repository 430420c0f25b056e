"""Reading a scope, and finding how it differs from what is stored."""

from collections.abc import Mapping
from zlib import crc32

import msgspec

from tradewind.connections.aws import Refused
from tradewind.errors import Invalid
from tradewind.inventory.cloud.collector import Collector, Item, Region
from tradewind.inventory.cloud.jobs import Answer, Differences
from tradewind.protocol import surveys
from tradewind.protocol.surveys import Summary, clipped

MOST_RESOURCES = 200_000
MOST_VALUE_BYTES, MOST_IMAGES, MOST_FIELDS = 64_000, 30, 100
_encode = msgspec.msgpack.Encoder(order="deterministic").encode


async def compare(
    collector: Collector,
    region: Region,
    names: tuple[str, ...],
    held: Mapping[str, int],
    detailed: Differences,
) -> Answer:
    """Any failure is the whole read's, so only a complete listing says that something is gone.

    Those whose details it fetches are also put in `detailed`, so that a failure need not lose them.
    """
    answer, seen, lacking = Answer(), set[str](), list[tuple[str, Item, int]]()
    async for item in collector.items(region, names):
        name = clipped(collector.name(item), surveys.MAX_KEY_BYTES)
        if name in seen or (names and name not in names):
            continue
        seen.add(name)
        if len(seen) > MOST_RESOURCES:
            raise Invalid(f"there are more than {MOST_RESOURCES:,}")
        summary = collector.summary(item)
        answer.settling += [name] * (summary.state == "progressing")
        version = str(collector.version(item))
        if (digest := surveys.digest_of(name + version, _encode(summary))) == held.get(name):
            continue
        if collector.detail:  # afterwards, before a page's token can expire
            lacking.append((name, item, digest))
        else:
            answer.news.append((name, _storable(summary), digest))
    for name, item, digest in lacking:
        assert collector.detail
        try:
            summary = collector.summary(await collector.detail(region, item))
        except Refused as error:
            if not error.is_not_found:
                raise
            seen.remove(name)
        else:
            detailed.append((name, _storable(summary), digest))
    answer.news += [*detailed, *((name, None, 0) for name in held if name not in seen)]
    return answer


def _storable(summary: Summary) -> Summary:
    """A plug-in's mistake fails its own read, and not the commit that this would share."""

    def short(fields: dict[str, str]) -> dict[str, str]:
        some = sorted(fields.items())[:MOST_FIELDS]
        return {clipped(key, 200): _within_limit(value) for key, value in some}

    images = [clipped(one, surveys.MAX_IMAGE_BYTES) for one in summary.images[:MOST_IMAGES]]
    return Summary(
        created_at=min(max(int(summary.created_at), 0), 2**35 - 1),
        state=clipped(summary.state, 200),
        ready=clipped(summary.ready, 200),
        service=clipped(summary.service, 200),
        images=images,
        labels=short(summary.labels),
        details=short(summary.details),
    )


def _within_limit(value: str) -> str:
    """What is cut off leaves its checksum, so that a change there is still one."""
    kept = clipped(value, MOST_VALUE_BYTES)
    return value if kept == value else f"{kept} (cut; {crc32(value.encode()):08x})"
