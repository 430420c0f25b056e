"""Durations as users type them: `90s`, `30m`, `1h30m`, `2d`."""

import re

PATTERN = r"([0-9]{1,6}[smhd]){1,4}"
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def seconds_or_zero(text: str) -> int:
    if text != "0" and not re.fullmatch(PATTERN, text):
        raise ValueError(f"{text!r} is not a duration; write it like 90s, 30m or 2h")
    return sum(int(count) * _SECONDS[unit] for count, unit in re.findall(r"(\d+)(\D)", text))


def seconds(text: str) -> int:
    if not (total := seconds_or_zero(text)):
        raise ValueError("a duration must be longer than zero")
    return total


def spelled(total: int) -> str:
    text = ""
    for unit, size in _SECONDS.items():
        count, total = divmod(total, size)
        text += f"{count}{unit}" if count else ""
    return text or "0s"
