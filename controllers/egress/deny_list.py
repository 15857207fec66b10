"""The operator's own terms. A list that cannot be trusted to be whole lets nothing leave."""

import re
from functools import lru_cache
from pathlib import Path

from controllers.egress.folding import fold
from schemas.host import Host

MAX_BYTES = 2**20
# The list is a file, so no change in the store tells when it breaks or is mended.
RECHECK_SECONDS = 5.0


class Closed(Exception):
    """Nothing may leave."""

    def __init__(self, reason: str, path: str, fault: str, fix: str) -> None:
        super().__init__(f"the deny list {path} {fault}, so nothing leaves this host; {fix}")
        self.reason = reason


def terms(host: Host | None) -> frozenset[str]:
    """Folded, and as the file has them now. Raises Closed."""
    path = host.spec.egress.deny_list if host else None
    return _parse(path, _read(path)) if path else frozenset()


def _read(path: str) -> bytes:
    try:
        # Not just any path: opening a pipe would wait for ever.
        if not Path(path).is_file():
            fix = "create it, or remove `egress.denyList`"
            raise Closed("DenyListMissing", path, "is missing", fix)
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        fault = f"cannot be read ({error.strerror})"
        raise Closed("DenyListUnreadable", path, fault, "check its permissions") from None


@lru_cache(maxsize=1)
def _parse(path: str, content: bytes) -> frozenset[str]:
    if len(content) > MAX_BYTES:
        raise Closed("DenyListUnreadable", path, f"is over {MAX_BYTES >> 20} MiB", "shorten it")
    text = content.decode("utf-8-sig", errors="replace")
    if "\0" in text or "\ufffd" in text:
        raise Closed("DenyListUnreadable", path, "is not UTF-8 text", "save it as UTF-8")
    found = set()
    for number, line in enumerate(text.splitlines(), 1):
        if written := re.split(r"(?:^|\s)#", line)[0].strip():
            if not (term := fold(written)):
                fault = f"has a term without a letter or digit on line {number}"
                raise Closed("DenyListUnreadable", path, fault, "remove that line")
            found.add(term)
    if not found:
        raise Closed("DenyListEmpty", path, "is empty", "add a term, or remove `egress.denyList`")
    return frozenset(found)
