"""The daemon's answer to a hook: the gate, and the news of a turn's start and end."""

from dataclasses import dataclass

from controllers.context import Context
from controllers.seats import admission, brief
from controllers.seats.admission import Refused
from controllers.seats.drivers import DRIVERS
from controllers.seats.drivers.protocol import Prompted, Started, Stopped, WantsTool
from schemas.records import Launch
from state import launches, limits, turns
from state.leases import LeaseRefused
from state.records import Txn
from state.redact import redact


@dataclass(frozen=True)
class Hooks:
    context: Context

    def answer(self, token: str, payload: bytes) -> str:
        """What the hook prints. Any exception is a refusal."""
        launch, store = self._launch_of(token), self.context.store
        driver = DRIVERS[launch.agent]
        event = driver.hear(payload)
        if not launch.session and isinstance(event.happened, Started | Prompted):
            launch = store.write(_named, launch, event.session)
        same_session = not driver.converses or event.session == launch.session
        match event.happened:
            case WantsTool(call, cwd):
                proved = launch.proved and same_session
                return driver.consent(admission.admit(self.context, launch, call, cwd, proved))
            case _ if not (driver.converses and same_session):
                raise Refused("this is not the conversation that yard started")
            case Started():
                store.write(launches.note, launch, proved=True)
            case Prompted(text, transcript):
                try:
                    store.write(_prompted, launch, brief.turn_named_in(text), transcript)
                except LeaseRefused as refused:
                    raise Refused(str(refused)) from None
            case Stopped(resets_at=float(resets_at)):
                store.write(limits.hit, launch.seat, resets_at)
            case Stopped(said, result):
                store.write(turns.end, launch.seat, result or brief.result_of(said), redact(said))
        return ""

    def _launch_of(self, token: str) -> Launch:
        seat, id = self.context.cells.tokens.claims("launch", token) or ("", "")
        with self.context.store.read() as db:
            launch = db.get(Launch, seat)
        if not launch or launch.id != id or launch.settled:
            raise Refused("this is not a launch that yard is running")
        return launch


def _named(txn: Txn, launch: Launch, session: str) -> Launch:
    """The first conversation that a launch reports is the one that it is held to."""
    if not (txn.get(Launch, launch.key) or launch).session:
        launches.note(txn, launch, session=session)
    return txn.get(Launch, launch.key) or launch


def _prompted(txn: Txn, launch: Launch, turn: str | None, transcript: str) -> None:
    turns.acknowledge(txn, launch.seat, turn or "")
    launches.note(txn, launch, transcript=transcript, proved=True)
