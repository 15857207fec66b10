"""Credential shapes, which are replaced before any text is stored."""

import re

REDACTED = "[redacted]"

# Shapes that a vendor gives its keys. These are credentials wherever they stand. Each begins with
# a literal, which the regex engine can search for quickly.
_TOKENS = [
    re.compile(rf"{prefix}(?<![A-Za-z0-9]{prefix}){rest}")
    for prefix, rest in (
        ("-----BEGIN ", r"[A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\Z)"),
        ("sk-", r"(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|[A-Za-z0-9]{32,})"),
        ("gh", r"[pousr]_[A-Za-z0-9]{20,}"),
        ("github_pat_", r"\w{22,}"),
        ("glpat-", r"[\w-]{20,}"),
        ("AKIA", r"(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b"),
        ("ASIA", r"[A-Z0-9]{16}\b"),
        ("AIza", r"[\w-]{35}"),
        ("ya29", r"\.[\w-]{30,}"),
        ("xox", r"[abeprs]-[A-Za-z0-9-]{10,}"),
        (r"hooks\.slack\.com/services/", r"[\w/]{20,}"),
        ("sk_live_", r"[A-Za-z0-9]{16,}"),
        ("rk_live_", r"[A-Za-z0-9]{16,}"),
        ("npm_", r"[A-Za-z0-9]{36}"),
        ("pypi-", r"AgE[\w-]{30,}"),
        ("hf_", r"[A-Za-z0-9]{30,}"),
        ("eyJ", r"[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    )
]

# Values that are credentials because of what stands before them. Group 1 is kept.
_LABELLED = [
    re.compile(r"(://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)"),
    re.compile(r"(uthorization[\"']?: *[\"']?(?:[Bb]earer|[Bb]asic|[Tt]oken) +)[\w.~+/=-]{8,}"),
    re.compile(r"(Bearer +)[\w.~+/=-]{20,}"),
    re.compile(
        r"(?i)((?:password|passwd|secret|token|api[_-]?key|(?:access|secret)[_-]key)"
        r"[\"']? *[=:] *[\"']?)(?=[\w.~+/=-]{0,200}\d)[\w.~+/=-]{12,}"
    ),
]


_known: frozenset[str] = frozenset()
MIN_KNOWN_CHARACTERS = 12


def add_known(credential: str) -> None:
    """For a credential that this process has read, which need have no telltale shape."""
    global _known
    if len(credential) >= MIN_KNOWN_CHARACTERS:
        _known |= {credential}


def redact_tokens(text: str) -> str:
    """Only the unmistakable shapes: for specs, where a test database's URL must stay whole."""
    for shape in _TOKENS:
        text = shape.sub(REDACTED, text)
    return text


def redact(text: str) -> str:
    for credential in _known:
        text = text.replace(credential, REDACTED)
    text = redact_tokens(text)
    for shape in _LABELLED:
        text = shape.sub(rf"\1{REDACTED}", text)
    return text


def has_credential(text: str) -> bool:
    """For source code, which is full of `token = …`: only an unmistakable or a known one counts."""
    return redact_tokens(text) != text or any(credential in text for credential in _known)
