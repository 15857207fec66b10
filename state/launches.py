"""Launch records, fenced by launch id."""

from schemas.records import Launch
from state.records import Txn


def note(txn: Txn, /, launch: Launch, **facts: object) -> None:
    """Late news of an earlier launch changes nothing."""
    current = txn.get(Launch, launch.key)
    if current and current.id == launch.id:
        txn.put(current.but(**facts))
