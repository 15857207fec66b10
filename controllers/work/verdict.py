"""What the evidence about a change amounts to."""

from dataclasses import dataclass

from schemas.records import Job


@dataclass(frozen=True)
class Evidence:
    base: str
    is_empty: bool
    concerns: tuple[str, ...]
    own: Job
    """The checks on the tree as it was handed in, its own tests included."""
    guarded: Job | None
    """The checks on that tree with the base's tests. None until `own` has passed."""
    isolation: str


@dataclass(frozen=True)
class Unverifiable:
    reason: str
    why: str


@dataclass(frozen=True)
class Refused:
    reason: str
    failure: str
    challenges: bool = False


@dataclass(frozen=True)
class Unchanged:
    pass


@dataclass(frozen=True)
class Admitted:
    base: str
    concerns: tuple[str, ...]
    isolation: str
    failure: str | None = None
    """How it fares against the base's tests, when that is badly. A person must then decide."""


Verdict = Unverifiable | Refused | Unchanged | Admitted

CHALLENGE = """The change passes only with its own edits to the tests or their configuration.
Checks run with those files as the base has them, so fix the code. If the task does call for these \
edits, keep them and finish again, and a person will review them."""


def judge(evidence: Evidence, may_challenge: bool) -> Verdict | None:
    """None while checks are running."""
    own, guarded = evidence.own, evidence.guarded
    if own.state == "failed":
        return Refused("ChecksFailed", own.output)
    if not (guarded and guarded.finished):
        return None
    if guarded.state == "passed":
        return (
            Unchanged()
            if evidence.is_empty
            else Admitted(evidence.base, evidence.concerns, evidence.isolation)
        )
    # Nothing mechanical tells gutted tests from an honest change of behaviour. The agent gets one
    # chance to think again, and then a person looks.
    if may_challenge:
        return Refused("TestsChanged", f"{CHALLENGE}\n\n{guarded.output}", challenges=True)
    concerns = (*evidence.concerns, "fails against the tests as the base has them")
    return Admitted(evidence.base, concerns, evidence.isolation, guarded.output)
