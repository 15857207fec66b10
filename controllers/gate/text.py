"""Words and paths of which only a part may be known before the command runs."""

import posixpath
import re
import unicodedata

UNKNOWN = "\0"
"""Stands for a stretch of unknown text.

No real argument can hold a NUL, so the mark survives joining and slicing: `/etc/$name` is still
visibly under /etc, and `--output=$file` is still an option.
"""

SECRET = f"{UNKNOWN}secret{UNKNOWN}"
"""Stands for the value of an inherited variable that is named like a credential."""
SOME_NAMES = "*…"
"""Stands for the names that a listing prints. Unlike `*`, it need not be all of them."""
HIDDEN_NAMES = ".**"
"""Stands for the dot files that a search may come across without having asked for them."""

_SECRET_NAME = re.compile(
    r"(^|_)(SECRET|TOKEN|PASSWORD|PASSWD|CREDENTIALS?|APIKEY)(_KEY)?$|(API|ACCESS|PRIVATE|SIGNING|AUTH)_KEY"
)
_SHOWN_LENGTH = 120


def is_secret_name(variable: str) -> bool:
    return _SECRET_NAME.search(variable) is not None


def is_known(word: str) -> bool:
    return UNKNOWN not in word


def is_glob(word: str) -> bool:
    return "*" in word or "?" in word or "]" in word.partition("[")[2]


def shown(word: str) -> str:
    """A word as a reason quotes it."""
    printable = word[:_SHOWN_LENGTH].replace(UNKNOWN, "…").encode(errors="replace").decode()
    return f"`{printable}…`" if len(word) > _SHOWN_LENGTH else f"`{printable}`"


def folded(name: str) -> str:
    """The form in which a file system that ignores case and normalisation compares names."""
    if name.isascii():
        return name.lower()
    normal = unicodedata.normalize("NFKC", name).casefold()
    # HFS+ also skips format characters, such as the zero-width joiner.
    return "".join(char for char in normal if unicodedata.category(char) != "Cf")


def absolute(path: str, cwd: str) -> str:
    """Anchors a path, keeping `..` because its meaning depends on symlinks."""
    return path if path.startswith(UNKNOWN) else posixpath.join(cwd, path)


def with_home(path: str, home: str) -> str:
    return home + path[1:] if path == "~" or path.startswith("~/") else path


def collapsed(path: str) -> str:
    if not is_known(path):
        return path
    # normpath keeps exactly two leading slashes, as POSIX permits.
    return posixpath.normpath(path).replace("//", "/")


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
