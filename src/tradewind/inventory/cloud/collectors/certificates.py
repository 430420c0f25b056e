"""ACM's certificates."""

from collections.abc import AsyncIterator

from tradewind.inventory.cloud.collector import Collector, Item, Region
from tradewind.inventory.cloud.collectors.listings import every, tagged
from tradewind.inventory.cloud.collectors.summaries import summary_of, tail

# By default ACM leaves out all keys but RSA_2048, and what was issued through ACME.
KEY_TYPES = [
    *("RSA_1024", "RSA_2048", "RSA_3072", "RSA_4096"),
    *("EC_prime256v1", "EC_secp384r1", "EC_secp521r1"),
]
ORIGINS = ["AWS_MANAGED", "ACME", "CUSTOMER_PROVIDED"]
# Certificates under these are listed only on their own.
ROOTS = ["N2_AMAZON_MANAGED", "N2_SFG2_AMAZON_MANAGED"]


async def _certificates(region: Region, _: tuple[str, ...]) -> AsyncIterator[Item]:
    asked = {"Includes": {"keyTypes": KEY_TYPES}, "CertificateKeyPairOrigins": ORIGINS}
    for some in (asked, asked | {"RootHierarchyTypes": ROOTS}):
        async for item in every(
            region, "acm", "list_certificates", "CertificateSummaryList", MaxItems=1000, **some
        ):
            yield item


async def _with_issuer(region: Region, item: Item) -> Item:
    said = await region.call("acm", "describe_certificate", CertificateArn=item["CertificateArn"])
    return item | {key: said["Certificate"].get(key) for key in ("Issuer", "FailureReason")}


CERTIFICATE = Collector(
    kind="Certificate",
    service="acm",
    actions=("acm:ListCertificates", "acm:DescribeCertificate", "tag:GetResources"),
    items=tagged(_certificates, "acm:certificate", "CertificateArn"),
    # Several may be for one domain.
    name=lambda item: tail(item["CertificateArn"]),
    summary=lambda item: summary_of(
        item,
        created=item.get("CreatedAt") or item.get("ImportedAt"),
        status=item.get("Status", ""),
        domain=item.get("DomainName"),
        domains=item.get("SubjectAlternativeNameSummaries"),
        type=item.get("Type"),
        key=item.get("KeyAlgorithm"),
        expires=item.get("NotAfter"),
        in_use=item.get("InUse"),
        issuer=item.get("Issuer"),
        failure=item.get("FailureReason"),
    ),
    detail=_with_issuer,
    version=lambda item: (item.get("NotBefore"), item.get("ImportedAt")),
    events="acm:((Request|Import|Renew|Revoke|Delete|AddTagsTo|RemoveTagsFrom)Certificate"
    "|ACM Certificate .+|tags:certificate)",
)
