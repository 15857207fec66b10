"""The daemon's answer to a sandbox's proxy: may this seat, or these checks, reach that host?"""

from dataclasses import dataclass, field

from controllers.context import Context
from controllers.seats.admission import Refused
from schemas.records import Turn
from schemas.seat import Seat
from state import audit, grants, requests
from state.records import Txn

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Network:
    context: Context
    operator_port: int
    _recorded: set[tuple[str, str, bool]] = field(default_factory=set)

    def admit(self, token: str, destination: str) -> str:
        """Returns "local" if the place may be on this machine. Raises Refused."""
        if not (claims := self.context.cells.tokens.claims("proxy", token)):
            raise Refused("this is not a proxy that yard started")
        (actor, repo, policy), (host, number) = claims, destination.split(" ")
        port, seat_name = (
            int(number),
            actor.removeprefix("seat/") if actor.startswith("seat/") else "",
        )
        place = host if port in (80, 443) else f"{host}:{port}"
        with self.context.store.read() as db:
            seat, turn = db.get(Seat, seat_name), db.get(Turn, seat_name)
            grant = grants.find(db, f"repo/{repo}", place, self.context.now())
        sandbox = self.context.tenant(
            actor, repo, seat.spec.policy if seat else policy
        ).policy.sandbox
        if host in _THIS_MACHINE:
            allowed = port in sandbox.loopback_ports and port != self.operator_port
            why = f"port {port} of this machine is not in the Policy's `loopbackPorts`"
        else:
            allowed = sandbox.allows(host, port) or (grant is not None and grant.allowed)
            why = f"a person refused {place}"
        if not (allowed or grant or host in _THIS_MACHINE):
            working = turn is not None and turn.phase == "working"
            about = f"work/{turn.work}" if turn and working else f"repo/{repo}"
            request = self.context.store.write(_ask, actor, about, repo, place)
            why = f"{place} is not in the Policy's `hosts`" + (
                f"; a person has been asked ({request})" if request else ""
            )
        self._record(actor, place, allowed)
        if not allowed:
            raise Refused(why)
        return "local" if host in _THIS_MACHINE else ""

    def _record(self, actor: str, place: str, allowed: bool) -> None:
        """An install makes hundreds of connections to one host, and one row says as much."""
        if (actor, place, allowed) not in self._recorded:
            action = "network.allow" if allowed else "network.deny"
            self.context.store.write(audit.record, actor, action, actor, place)
            if len(self._recorded) > 10_000:
                self._recorded.clear()
            self._recorded.add((actor, place, allowed))


def _ask(txn: Txn, actor: str, about: str, repo: str, place: str) -> str | None:
    return requests.ask(
        txn,
        "host",
        actor=actor,
        on_behalf_of=about,
        scope=f"repo/{repo}",
        what=place,
        question=f"Let the seats and checks of {repo} reach {place} for a day?",
        detail=place,
        rule={"sandbox": {"hosts": [place]}},
    )
