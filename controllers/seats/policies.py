"""The gate reads a Policy at each tool call, so there is little to reconcile."""

from controllers.base import KindController
from schemas.objects import Report
from schemas.policy import Policy
from state import objects, requests, work
from state.records import Txn


class Policies(KindController[Policy]):
    name = "policies"
    watches = Policy

    def tick(self, policy: Policy) -> None:
        if policy.deleting:
            objects.remove_once_unused(self.store, policy)
        elif not policy.holds("Ready"):
            self.store.write(_take_effect, policy)


def _take_effect(txn: Txn, policy: Policy) -> None:
    """The edit may be the very rule that a request waits for. If not, it will be made again."""
    for request in requests.under(txn, policy.name):
        work.settle_request(txn, request, "The Policy has changed, so try again", policy.ref)
    objects.edit(txn, policy, lambda it, now: it.with_report(Report("Ready", "InEffect"), now))
