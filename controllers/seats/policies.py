"""The gate reads a Policy at each tool call, so there is little to reconcile."""

from controllers.base import KindController
from schemas.objects import Report
from schemas.policy import Policy
from state import objects


class Policies(KindController[Policy]):
    name = "policies"
    watches = Policy

    def tick(self, policy: Policy) -> None:
        if policy.deleting:
            objects.remove_once_unused(self.store, policy)
        else:
            objects.report(self.store, policy, Report("Ready", "InEffect"))
