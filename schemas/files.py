"""Which files hold specs, and their text. The same for a folder on disk and a commit in git."""

from schemas.errors import Problem, Refusal

MAX_FILE_BYTES = 16 * 2**20


def is_spec(name: str) -> bool:
    """Hidden files are left out, and with them the swap and lock files of editors."""
    return name.lower().endswith((".yaml", ".yml")) and not name.startswith((".", "#", "~"))


def decode(content: bytes, name: str) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise Refusal([Problem(f"is larger than {MAX_FILE_BYTES >> 20} MiB", "split it", name)])
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Refusal([Problem("is not UTF-8 text", "save it as UTF-8", name, line)]) from None
