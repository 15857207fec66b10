"""What is on disk about an OpenCode conversation. The seat can write all of it."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from controllers.host.untrusted import read_untrusted
from controllers.seats.drivers.opencode_account import cli_subfolder
from controllers.seats.drivers.protocol import Conversation

_NOTES_BYTES = 4096
_DATABASE_BYTES = 32 * 2**20


class _Notes(BaseModel):
    """What yard's plugin has seen of a conversation."""

    model_config = ConfigDict(defer_build=True)

    context_used: float = Field(ge=0, le=1)


def context_used(conversation: Conversation) -> float | None:
    notes = read_untrusted(
        conversation.cli_folder, Path(conversation.transcript or ""), _NOTES_BYTES
    )
    try:
        return _Notes.model_validate_json(notes or b"").context_used
    except ValidationError:
        return None


def is_stored(conversation: Conversation) -> bool:
    """Searches the database's newest bytes, since SQLite is not safe with a hostile file."""
    folder, session = conversation.cli_folder, conversation.session.encode()
    return bool(session) and any(
        session in (read_untrusted(folder, cli_subfolder(folder) / name, _DATABASE_BYTES) or b"")
        for name in ("opencode.db-wal", "opencode.db")
    )
