"""Durations as operators write them: 90s, 30m, 1h30m. A bare number is seconds."""

import re

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_NUMBER = r"\d{1,9}(?:\.\d+)?"
_PART = rf"({_NUMBER})(ms|s|m|h|d)"
PATTERN = f"{_NUMBER}|(?:{_PART})+"


def seconds(text: str) -> float:
    if not re.fullmatch(PATTERN, text):
        raise ValueError("must be a duration such as 90s, 30m or 1h30m")
    parts = re.findall(_PART, text) or [(text, "s")]
    return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts)
