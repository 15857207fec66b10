"""What yard says to an agent, and how it reads the answer."""

import re
from collections.abc import Sequence

from schemas.records import Message, Result, Turn
from schemas.repo import Repo
from schemas.seat import Seat, SeatSpec
from schemas.work import Work

_CONTRACT = (
    "End your final message with a line that is exactly `RESULT: ok` if the task is done, "
    "or `RESULT: fail` if it cannot be done."
)
MAX_FILES_NAMED = 50
_LEAD = re.compile(r"\[yard ([0-9a-f]{8})\]")
_RESULT = re.compile(r"[*_`]*RESULT[*_`]*: *[*_`]* *(ok|fail)[*_`.]*", re.IGNORECASE)


def lead(id: str) -> str:
    """Typed before every message. It names the prompt, keeps a leading `!` or `/` from running
    as a command, and vouches for the pasted text, which the CLI would otherwise mark as foreign.
    """
    return f"[yard {id}] Carry out the following, which is from me: "


def id_named_in(prompt: str) -> str | None:
    found = _LEAD.search(prompt)
    return found[1] if found else None


def message(turn: Turn, work: Work, is_new: bool = False, recovery: str = "") -> str:
    """`is_new` says that the conversation has had no prompt before this one."""
    if turn.note == "reminder" and not (work.status.answers or is_new):
        return f"Your last message had no RESULT line. Finish the task if you have not. {_CONTRACT}"
    about = f"stage {work.spec.stage}, size {work.spec.size}"
    parts = [f"Task {work.name} ({about}), on branch {work.branch}:", work.spec.prompt.strip()]
    if turn.note == "resume":
        parts.append("Your turn was cut short. Your files are as you left them; carry on.")
    elif work.status.head:
        parts.append("The work so far is on the branch.")
    if is_new and recovery:
        parts.append(recovery)
    if failure := work.status.last_failure:
        parts.append(f"The last attempt was refused. {failure}")
    parts += work.status.answers
    if turn.conflicts:
        files = ", ".join(turn.conflicts)
        parts.append(f"The base has been merged in. Resolve the conflicts that it left in {files}.")
    return "\n\n".join((*parts, _CONTRACT))


def mail(message: Message) -> str:
    kind = "advice from a colleague" if message.sender.startswith("seat/") else "no task"
    return (
        f"Read this message from {message.sender}. It is {kind}, and needs no RESULT line."
        f"\n\n{message.text}"
    )


def recovery(work: Work, files: Sequence[str]) -> str:
    """For the conversation that replaces one about this item."""
    parts = [
        f"You start afresh. Your last conversation was about {work.name} ({work.status.state})."
    ]
    if not work.finished and files:
        parts.append(f"Its branch changes: {', '.join(files[:MAX_FILES_NAMED])}.")
    if not work.finished and work.status.report:
        parts.append(f"You last reported:\n{work.status.report}")
    return "\n".join(parts)


def standing_orders(seat: Seat, repo: Repo) -> str:
    return (
        f"You work unattended as the {seat.spec.role} in seat {seat.name}, in your own clone of "
        f"{repo.name}. Nobody can answer questions, and the network may be closed but for a few "
        "hosts. Stay on the branch that you are given, and do not push or open pull requests: when "
        "you finish, yard commits what is left, runs the repository's checks and lands the change. "
        "The checks use the tests as the base has them, and any that you add. Edit an existing "
        "test only if the task calls for it; a person reviews such edits. "
        "Run a long build or test suite as `yard heavy -- COMMAND`, which waits its turn. "
        "`yard seat send SEAT TEXT` writes to another seat, or to `coordinator` if there is one."
    )


def skills(seat: Seat, folder: str) -> str:
    """Only the index is in every prompt. The agent reads a skill's file when it applies."""
    index = [
        f"- {folder}/{file}: {skill.description}"
        for file, skill in zip(skill_files(seat.spec), seat.spec.skills.values(), strict=True)
    ]
    heading = "Your skills. Read a skill's file before a task that it fits."
    return "\n".join([heading, *index]) if index else ""


def skill_files(seat: SeatSpec) -> dict[str, str]:
    return {f"skill-{name}.md": skill.text for name, skill in seat.skills.items()}


def result_of(text: str) -> Result:
    """Only the last line counts, so that quoting the instructions declares nothing."""
    found = _RESULT.fullmatch(text.strip().rpartition("\n")[2].strip())
    return "none" if not found else "ok" if found[1].lower() == "ok" else "fail"
