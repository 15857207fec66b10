"""What is on disk about an OpenCode conversation. The seat can write all of it."""

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from controllers.host.untrusted import read_untrusted
from controllers.seats.drivers.opencode_account import cli_subfolder
from controllers.seats.drivers.protocol import Conversation

_NOTES_BYTES = 4096
_DATABASE_BYTES = 32 * 2**20


class Notes(BaseModel):
    """What yard's plugin has seen of a conversation."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    context_used: float | None = Field(default=None, ge=0, le=1)
    resets_at: float | None = None


def notes(conversation: Conversation) -> Notes:
    folder = conversation.cli_folder
    text = read_untrusted(folder, folder / f"{conversation.session}.json", _NOTES_BYTES)
    try:
        return Notes.model_validate_json(text or b"")
    except ValidationError:
        return Notes()


def is_stored(conversation: Conversation) -> bool:
    """Searches the database's newest bytes, since SQLite is not safe with a hostile file."""
    folder, session = conversation.cli_folder, conversation.session.encode()
    return bool(session) and any(
        session in (read_untrusted(folder, cli_subfolder(folder) / name, _DATABASE_BYTES) or b"")
        for name in ("opencode.db-wal", "opencode.db")
    )
