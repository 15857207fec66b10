"""Reading a rollout, Codex's record of one conversation."""

import fcntl
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import AliasPath, BaseModel, ConfigDict, Field, FiniteFloat

from controllers.host.untrusted import open_untrusted, read_untrusted
from controllers.seats.drivers.protocol import Conversation
from schemas.controller import Transient

TAIL_BYTES = 512 * 1024
UNKNOWN_RESET_SECONDS = 1800
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def _at(path: str) -> AliasPath:
    return AliasPath("payload", *path.split("."))


class _Window(BaseModel):
    model_config = ConfigDict(defer_build=True)

    used_percent: float
    resets_at: FiniteFloat | None = None


class _Event(BaseModel):
    model_config = ConfigDict(defer_build=True)

    type: str = Field(validation_alias=_at("type"))
    error: object = Field(None, validation_alias=_at("error.codex_error_info"))
    primary: _Window | None = Field(None, validation_alias=_at("rate_limits.primary"))
    secondary: _Window | None = Field(None, validation_alias=_at("rate_limits.secondary"))
    tokens: int = Field(0, ge=0, validation_alias=_at("info.last_token_usage.total_tokens"))
    capacity: int | None = Field(None, gt=0, validation_alias=_at("info.model_context_window"))


def limit(conversation: Conversation, now: float) -> float | None:
    """No hook tells of a limit, but the turn's last event does."""
    events = _newest_first(conversation)
    last = next((it for it in events if it.type in ("task_started", "task_complete")), None)
    if not last or last.error != "usage_limit_exceeded":
        return None
    count = next((it for it in events if it.type in ("task_started", "token_count")), last)
    full = (it for it in (count.primary, count.secondary) if it and it.used_percent >= 100)
    return max((it.resets_at for it in full if it.resets_at), default=now + UNKNOWN_RESET_SECONDS)


def context_used(conversation: Conversation) -> float | None:
    for event in _newest_first(conversation):
        if event.capacity:
            return min(event.tokens, event.capacity) / event.capacity
    return None


def can_resume(conversation: Conversation) -> bool:
    session, home = conversation.session, conversation.cli_folder
    # Codex would take anything but a UUID for a flag, or for a conversation's title.
    if not (_UUID.fullmatch(session) and _tail(conversation, 1)):
        return False
    with open_untrusted(home, home / "thread-writer-locks" / f"{session}.lock") as lock:
        try:
            if lock is not None:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Transient(f"another process is writing the conversation {session}") from None
    return True


def _newest_first(conversation: Conversation) -> Iterator[_Event]:
    for line in reversed(_tail(conversation, TAIL_BYTES).splitlines()):
        # The first line may be cut, the last unfinished, and others of a kind that is not known.
        with suppress(ValueError):
            yield _Event.model_validate_json(line)


def _tail(conversation: Conversation, size: int) -> bytes:
    return read_untrusted(conversation.cli_folder, Path(conversation.transcript or ""), size) or b""
