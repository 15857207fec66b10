"""Says on the Host whether text can leave it."""

from typing import NamedTuple

from controllers.base import KindController
from controllers.egress import deny_list
from schemas.controller import Again
from schemas.egress import Notice
from schemas.host import EGRESS, Host
from schemas.secret import SecretRef
from state import objects
from state.redact import redact
from state.secrets import MissingSecret

DEGRADED = "Degraded"


class Obstacle(NamedTuple):
    reason: str
    message: str


class EgressHealth(KindController[Host]):
    name = "egress"
    watches = Host

    def tick(self, host: Host) -> Again | None:
        obstacle = self._obstacle(host)
        objects.amend(self.store, host, lambda it, now: _showing(it, obstacle, now))
        return Again(deny_list.RECHECK_SECONDS) if host.spec.egress.deny_list else None

    def _obstacle(self, host: Host) -> Obstacle | None:
        try:
            deny_list.terms(host)
        except deny_list.Closed as closed:
            return Obstacle(closed.reason, str(closed))
        if not (address := host.spec.notify.webhook):
            return None
        if isinstance(address, SecretRef) and not self.context.vault.version(address.secret):
            return Obstacle("MissingSecret", str(MissingSecret(address.secret)))
        with self.store.read() as db:
            causes = [notice.backoff.cause for notice in db.all(Notice) if notice.backoff]
        return Obstacle("Undelivered", causes[0]) if causes else None


def _showing(host: Host, obstacle: Obstacle | None, now: float) -> Host:
    """Degraded is what `yard status` lists. One that another controller has set is left alone."""
    egress, degraded = host.condition(EGRESS), host.condition(DEGRADED)
    owns_degraded = not degraded or (egress and egress.reason == degraded.reason)
    if obstacle:
        why = obstacle.reason, redact(obstacle.message), now
        host = host.with_condition(EGRESS, False, *why)
        return host.with_condition(DEGRADED, True, *why) if owns_degraded else host
    if owns_degraded:
        host = host.without_conditions(DEGRADED)
    if host.spec.egress.deny_list or host.spec.notify.webhook:
        return host.with_condition(EGRESS, True, "Open", "", now)
    return host.without_conditions(EGRESS)
