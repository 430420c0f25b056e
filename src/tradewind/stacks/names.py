"""What a stack may be called. The command reads this too, so it imports nothing heavy."""

import re

from tradewind.errors import Invalid

PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$"


def check(name: str) -> None:
    if not re.fullmatch(PATTERN, name):
        raise Invalid("a stack's name is at most 63 letters, digits, '.', '_' or '-'")
