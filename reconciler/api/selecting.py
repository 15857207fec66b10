"""Label selectors, as kubectl has them: `a=b`, `a!=b`, `a`, `!a`, `a in (b,c)`, `a notin (b)`."""

import re
from collections.abc import Callable, Mapping

from schemas.errors import refusal

Labels = Mapping[str, str]
_TERM = re.compile(
    r"\s*(?:(?P<absent>!)\s*)?(?P<key>[\w./-]+)"
    r"(?:\s*(?P<op>==|!=|=)\s*(?P<value>[\w.-]*)|\s+(?P<set>in|notin)\s*\((?P<values>[\w.,\s-]*)\))?"
    r"\s*(?:,|$)"
)


def selector(text: str | None) -> Callable[[Labels], bool]:
    terms, at = [], 0
    while text and at < len(text):
        term = _TERM.match(text, at)
        if not term or (term["absent"] and (term["op"] or term["set"])):
            raise refusal(f'"{text}" is not a label selector', "write such as team=web,tier!=qa")
        terms.append(term)
        at = term.end()
    return lambda labels: all(_holds(term, labels) for term in terms)


def _holds(term: re.Match[str], labels: Labels) -> bool:
    value = labels.get(term["key"])
    if term["op"]:
        return (value == term["value"]) != (term["op"] == "!=")
    if term["set"]:
        return (value in re.split(r"\s*,\s*", term["values"].strip())) == (term["set"] == "in")
    return (value is None) == bool(term["absent"])
