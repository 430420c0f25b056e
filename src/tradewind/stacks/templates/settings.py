"""A resource's attributes besides its properties: policies, timeout and signals."""

import re
from typing import Any

from tradewind.documents import durations
from tradewind.errors import Invalid
from tradewind.stacks.templates.blueprint import Policies, more_careful
from tradewind.stacks.templates.functions import text, truth, whole
from tradewind.stacks.templates.model import POLICIES

_ISO_DURATION = r"PT(?=.)(\d{1,6}H)?(\d{1,6}M)?(\d{1,6}S)?"


def policies(settings: dict[str, Any], inherited: Policies) -> Policies:
    """What guards a nested stack guards all that is in it."""
    deletion, replacement = settings.get("DeletionPolicy"), settings.get("UpdateReplacePolicy")
    if any(one and one not in POLICIES for one in (deletion, replacement)):
        raise Invalid(f"a policy must be one of {', '.join(POLICIES)}")
    return Policies(
        more_careful(deletion, None if inherited.deletion == "Delete" else inherited.deletion),
        more_careful(
            replacement, None if inherited.replacement == "Delete" else inherited.replacement
        ),
        truth(settings.get("Protected", False)) or inherited.is_protected,
    )


def seconds(given: Any) -> int:
    """As in `90s`, `PT1M30S` or `90`."""
    spelled = text(given)
    if re.fullmatch(_ISO_DURATION, spelled):
        spelled = spelled[2:].lower()
    try:
        return durations.seconds(spelled + "s" * spelled.isdecimal())
    except ValueError as error:
        raise Invalid(str(error)) from None


def signals(policy: Any) -> tuple[int, int] | None:
    if not isinstance(policy, dict) or "ResourceSignal" not in policy:
        return None
    wanted = policy["ResourceSignal"] or {}
    if not isinstance(wanted, dict) or wanted.keys() - {"Count", "Timeout"}:
        raise Invalid("ResourceSignal takes Count and Timeout")
    count = whole(wanted.get("Count", 1))
    share = policy.get("AutoScalingCreationPolicy")
    percent = share.get("MinSuccessfulInstancesPercent", 100) if isinstance(share, dict) else 100
    return -(-count * whole(percent) // 100), seconds(wanted.get("Timeout", "5m"))
