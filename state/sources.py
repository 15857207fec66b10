"""Asking a Source to look again."""

from schemas.objects import Report
from schemas.source import Source
from state.records import Txn


def request_sync(txn: Txn, source: Source) -> int:
    """Returns a number that `syncsDone` reaches once the remote has been asked anew."""
    number = source.status.syncs_asked + 1
    report = Report("Reconciling", "Syncing", certain=False)
    txn.put(source.with_status(syncs_asked=number).with_report(report, txn.now))
    return number
