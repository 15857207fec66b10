"""The daemon's answer to a hook: the gate, and the news of a turn's start and end."""

import os
from dataclasses import dataclass

from controllers import gate
from controllers.context import Context
from controllers.gate import OtherTool, ReadFile, Scope, Shell, ToolCall, Verdict, WriteFile
from controllers.seats import brief
from controllers.seats.desk import Desk
from controllers.seats.drivers import DRIVERS
from controllers.seats.drivers.protocol import Prompted, Started, Stopped, WantsTool
from controllers.seats.tokens import Tokens
from schemas.policy import Policy, PolicySpec
from schemas.records import Launch, Turn
from schemas.repo import Repo
from schemas.seat import Seat
from state import audit, launches, turns
from state.leases import LeaseRefused
from state.records import Txn
from state.redact import redact


class Refused(Exception):
    """The message is shown to the agent."""


@dataclass(frozen=True)
class Hooks:
    context: Context
    tokens: Tokens

    def answer(self, token: str, payload: bytes) -> str:
        """What the hook prints. Any exception is a refusal."""
        launch = self._launch_of(token)
        driver = DRIVERS[launch.agent]
        event = driver.hear(payload)
        same_session = not driver.converses or event.session == launch.session
        match event.happened:
            case WantsTool() as wish:
                return driver.consent(self._admit(launch, wish, launch.proved and same_session))
            case _ if not (driver.converses and same_session):
                raise Refused("this is not the conversation that yard started")
            case Started():
                self.context.store.write(launches.note, launch, proved=True)
            case Prompted(text, transcript):
                try:
                    self.context.store.write(
                        _prompted, launch, brief.turn_named_in(text), transcript
                    )
                except LeaseRefused as refused:
                    raise Refused(str(refused)) from None
            case Stopped(said, result):
                result = result or brief.result_of(said)
                self.context.store.write(turns.end, launch.seat, result, redact(said))
        return ""

    def _launch_of(self, token: str) -> Launch:
        seat, id = self.tokens.bearer(token) or ("", "")
        with self.context.store.read() as db:
            launch = db.get(Launch, seat)
        if not launch or launch.id != id or launch.settled:
            raise Refused("this is not a launch that yard is running")
        return launch

    def _admit(self, launch: Launch, wish: WantsTool, proved: bool) -> str:
        with self.context.store.read() as db:
            seat, turn = db.get(Seat, launch.seat), db.get(Turn, launch.seat)
            repo = db.get(Repo, launch.repo)
            named = seat and seat.spec.policy
            policy = (found := db.get(Policy, named)) and found.spec if named else PolicySpec()
            claim = turn and turn.phase == "working" and turns.claim(db, turn, self.context.now())
        if not proved:
            verdict = Verdict("deny", "no-proof", "this session has not proved that it is yard's")
        elif not (turn and claim and repo):
            verdict = Verdict("deny", "no-claim", "this seat holds no work now; end your turn")
        elif not policy:
            verdict = Verdict("deny", "no-policy", f"policy/{named} does not exist")
        else:
            verdict = gate.judge(wish.call, self._scope(turn, repo, wish.cwd), policy)
        actor = f"seat/{launch.seat}"
        subject = f"work/{turn.work}" if turn else actor
        detail = f"{verdict.rule}: {_describe(wish.call)}"
        # On record before it is allowed: if the store cannot take it, the call is refused.
        self.context.store.write(audit.record, actor, f"gate.{verdict.decision}", subject, detail)
        if verdict.decision != "allow":
            raise Refused(f"{verdict.reason} (rule {verdict.rule})")
        return verdict.reason

    def _scope(self, turn: Turn, repo: Repo, cwd: str | None) -> Scope:
        desk = Desk(self.context.home, turn.seat)
        clone, quarters = str(desk.clone(turn.repo)), desk.quarters(turn.repo)
        return Scope(
            workspace=clone,
            cwd=os.path.realpath(cwd) if cwd else clone,
            branch=f"yard/{turn.work}",
            home=str(quarters.home),
            base_branch=repo.status.branch,
            scratch=(str(quarters.temp),),
            resolve=os.path.realpath,
        )


def _describe(call: ToolCall) -> str:
    match call:
        case Shell(command):
            return command
        case ReadFile(path):
            return f"read {path}"
        case WriteFile(path):
            return f"write {path}"
        case OtherTool(name):
            return f"tool {name}"


def _prompted(txn: Txn, launch: Launch, turn: str | None, transcript: str) -> None:
    turns.acknowledge(txn, launch.seat, turn or "")
    launches.note(txn, launch, transcript=transcript)
