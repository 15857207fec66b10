"""The daemon's answer to a sandbox's proxy: may this seat, or these checks, reach that host?"""

from dataclasses import dataclass, field

from controllers.context import Context
from controllers.host.cells import Tenant
from controllers.seats.admission import Refused
from controllers.seats.drivers import UNWANTED_AT_START
from schemas.records import Launch, Turn
from schemas.seat import Seat
from state import audit, grants, requests

MAX_REMEMBERED = 10_000
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Network:
    context: Context
    operator_port: int
    _recorded: set[tuple[str, str, str, str]] = field(default_factory=set)

    def admit(self, token: str, destination: str) -> str:
        """Returns "local" if the place may be on this machine. Raises Refused."""
        if not (claims := self.context.cells.tokens.claims("proxy", token)):
            raise Refused("this is not a proxy that yard started")
        (actor, repo, policy), (host, port) = claims, destination.split(" ")
        with self.context.store.read() as db:
            name = actor.removeprefix("seat/") if actor.startswith("seat/") else ""
            seat, turn, launch = db.get(Seat, name), db.get(Turn, name), db.get(Launch, name)
        starting = launch.agent if launch and not (launch.proved or launch.settled) else ""
        tenant = self.context.tenant(actor, repo, seat.spec.policy if seat else policy or None)
        about = f"work/{turn.work}" if turn and turn.phase == "working" else f"repo/{repo}"
        place = host if port in ("80", "443") else f"{host}:{port}"
        if host in _THIS_MACHINE:
            is_open = (
                int(port) in tenant.policy.sandbox.loopback_ports
                and int(port) != self.operator_port
            )
            objection = "" if is_open else f"port {port} is not in the Policy's `loopbackPorts`"
        elif tenant.policy.sandbox.allows(host, int(port)):
            objection = ""
        elif (starting, host) in UNWANTED_AT_START:
            objection = f"{starting} starts without {place}"
        else:
            objection = self._put_to_a_person(tenant, about, place)
        self._record(actor, about, place, "network.deny" if objection else "network.allow")
        if objection:
            raise Refused(objection)
        return "local" if host in _THIS_MACHINE else ""

    def _put_to_a_person(self, tenant: Tenant, about: str, place: str) -> str:
        """Returns the objection, which is empty if a person has already said yes."""
        with self.context.store.read() as db:
            grant = grants.find(db, f"repo/{tenant.repo}", place, self.context.now())
        if grant:
            return "" if grant.allowed else f"a person refused {place}"
        request = self.context.store.write(
            requests.ask,
            "host",
            actor=tenant.actor,
            on_behalf_of=about,
            scope=f"repo/{tenant.repo}",
            what=place,
            question=f"Let the seats and checks of {tenant.repo} reach {place} for a day?",
            detail=place,
            policy=tenant.policy_name,
            rule={"sandbox": {"hosts": [place]}},
        )
        asked = f"; a person has been asked ({request})" if request else ""
        return f"{place} is not in the Policy's `hosts`{asked}"

    def _record(self, actor: str, about: str, place: str, action: str) -> None:
        """An install makes hundreds of connections to one host, and one row says as much."""
        if (row := (actor, action, about, place)) not in self._recorded:
            self.context.store.write(audit.record, *row)
            if len(self._recorded) > MAX_REMEMBERED:
                self._recorded.clear()
            self._recorded.add(row)
