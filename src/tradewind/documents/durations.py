"""Durations as users type them: `90s`, `30m`, `1h30m`, `2d`."""

import re

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(text: str) -> int:
    if not re.fullmatch(r"([0-9]{1,6}[smhd]){1,4}", text):
        raise ValueError(f"{text!r} is not a duration; write it like 90s, 30m or 2h")
    total = sum(int(count) * _SECONDS[unit] for count, unit in re.findall(r"(\d+)(.)", text))
    if not total:
        raise ValueError("a duration must be longer than zero")
    return total
