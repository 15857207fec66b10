"""The anchor: how far the audit log is known to have reached, kept apart from store and copy.

It moves only to a row that is already durable in both. A crash can leave it behind them, which
proves less, and never ahead of them, which would be a false alarm.
"""

import json
from pathlib import Path
from typing import NamedTuple

from state import durable
from state.audit_chain import Broken

# Always this size and within one sector, so that it is overwritten whole or not at all.
_BYTES = 256


class Anchor(NamedTuple):
    rows: int = 0
    head: str = ""
    size: int = 0
    """The copy's length in bytes, up to the end of that row."""


def read(path: Path) -> Anchor | None:
    try:
        anchor = Anchor(**json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError, RecursionError):
        raise Broken(f"the anchor {path} is damaged") from None
    counts_fit = all(type(n) is int and 0 <= n < 2**62 for n in (anchor.rows, anchor.size))
    if not counts_fit or (not anchor.rows and anchor != Anchor()):
        raise Broken(f"the anchor {path} is damaged")
    return anchor


def create(path: Path) -> Anchor:
    durable.create(path, _content(Anchor()))
    return Anchor()


def move(path: Path, anchor: Anchor) -> None:
    with path.open("r+b") as file:
        file.write(_content(anchor))


def _content(anchor: Anchor) -> bytes:
    return json.dumps(anchor._asdict()).ljust(_BYTES - 1).encode() + b"\n"
