"""A step's terms, once its values have been worked out."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from tradewind.stacks.drivers.base import Proposal
from tradewind.stacks.instances import Terms
from tradewind.stacks.plans import Step
from tradewind.stacks.templates.values import revealed


def terms_of(step: Step, properties: Any, metadata: Any, depends_on: Iterable[str] = ()) -> Terms:
    (properties, metadata), secrets = revealed([properties, metadata])
    return Terms(
        properties=properties,
        metadata=metadata,
        secrets=sorted({*secrets, *step.secrets}),
        depends_on=sorted(depends_on),
        deletion=step.deletion,
        replacement=step.replacement,
        is_protected=step.wanted.policies.is_protected,
        timeout=step.wanted.timeout,
    )


def with_secrets(terms: Terms, proposal: Proposal) -> Terms:
    return replace(terms, secrets=sorted({*terms.secrets, *proposal.secrets}))
