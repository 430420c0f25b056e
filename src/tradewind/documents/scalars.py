"""What an unquoted YAML scalar means, by the rules of the Go parser in Helm and kubectl."""

import math
import re

Scalar = str | int | float | bool | None


def _spellings(*words: str) -> list[str]:
    return [form for word in words for form in (word, word.title(), word.upper())]


_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(_spellings("y", "yes", "true", "on"), True),
    **dict.fromkeys(_spellings("n", "no", "false", "off"), False),
    **dict.fromkeys(_spellings("", "~", "null")),
    **dict.fromkeys(_spellings(".inf", "+.inf", "-.inf"), math.inf),
    **dict.fromkeys([".nan", ".NaN", ".NAN"], math.nan),
}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0|[1-9][0-9]{0,19})")
_OLD_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_INTEGERS = range(-(2**63), 2**64)


def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    base = 0 if _INTEGER.fullmatch(digits) else 8 if _OLD_OCTAL.fullmatch(digits) else None
    if base is not None and (integer := int(digits, base)) in _INTEGERS:
        return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # Go writes 1e3 to JSON as 1000, which Kubernetes accepts in an integer field.
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


def as_text(value: Scalar) -> str:
    """A scalar as JSON spells it, for use as a key or inside a string."""
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)
