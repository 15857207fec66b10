"""The daemon's answer to a hook: the gate, and the news of a turn's start and end."""

from dataclasses import dataclass

from controllers.context import Context
from controllers.seats import admission, brief
from controllers.seats.admission import Refused
from controllers.seats.drivers import DRIVERS
from controllers.seats.drivers.protocol import Prompted, Started, Stopped, WantsTool
from schemas.records import Launch
from state import launches, limits, messages, turns
from state.leases import LeaseRefused
from state.records import Txn
from state.redact import redact


@dataclass(frozen=True)
class Hooks:
    context: Context

    def answer(self, token: str, payload: bytes) -> str:
        """What the hook prints. Any exception is a refusal."""
        self.context.awake.catch_up()
        launch, store = launch_of(self.context, token), self.context.store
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
                    store.write(_prompted, launch, brief.id_named_in(text), transcript)
                except LeaseRefused as refused:
                    raise Refused(str(refused)) from None
            case Stopped() as stopped:
                store.write(_stopped, launch, stopped)
        return ""


def launch_of(context: Context, token: str) -> Launch:
    seat, id = context.cells.tokens.claims("launch", token) or ("", "")
    with context.store.read() as db:
        launch = db.get(Launch, seat)
    if not launch or launch.id != id or launch.settled:
        raise Refused("this is not a launch that yard is running")
    return launch


def _named(txn: Txn, launch: Launch, session: str) -> Launch:
    """The first conversation that a launch reports is the one that it is held to."""
    if not (txn.get(Launch, launch.key) or launch).session:
        launches.note(txn, launch, session=session)
    return txn.get(Launch, launch.key) or launch


def _prompted(txn: Txn, launch: Launch, id: str | None, transcript: str) -> None:
    """A prompt with no id is a person's."""
    if id is None or messages.acknowledge(txn, launch.seat, id):
        launches.note(txn, launch, chatting=True)
    else:
        work = turns.acknowledge(txn, launch.seat, id)
        launches.note(txn, launch, work=work, chatting=False, recovery="")
    launches.note(txn, launch, transcript=transcript, proved=True, compacted=False)


def _stopped(txn: Txn, launch: Launch, stopped: Stopped) -> None:
    if stopped.resets_at:
        limits.hit(txn, launch.seat, stopped.resets_at)
    else:
        result = stopped.result or brief.result_of(stopped.said)
        turns.end(txn, launch.seat, result, redact(stopped.said))
    launches.note(txn, launch, chatting=False)
