"""A repository's own instructions to agents, read from the base rather than from a seat's clone."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from controllers.host.mirror import Mirror

MAX_IMPORT_DEPTH = 5
MAX_CHARACTERS = 200_000
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)


@lru_cache(maxsize=32)
def of_repository(mirror: Mirror, commit: str) -> str:
    files = mirror.files(commit)
    top = [path for path in files if path in ("CLAUDE.md", ".claude/CLAUDE.md")] or ["AGENTS.md"]
    rules = [path for path in files if path.startswith(".claude/rules/") and path.endswith(".md")]
    seen: set[str] = set()

    def with_imports(path: str, depth: int) -> Iterator[str]:
        if path in seen or depth > MAX_IMPORT_DEPTH or path not in files:
            return
        seen.add(path)
        if text := mirror.read(commit, path):
            yield f"# The repository's {path}\n\n{text.strip()}"
            for target in _IMPORT.findall(_CODE.sub("", text)):
                beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
                yield from with_imports(beside, depth + 1)

    sections = [section for path in (*top, *rules) for section in with_imports(path, 0)]
    if nested := [path for path in files if path.endswith("/CLAUDE.md") and path not in seen]:
        sections.append(f"Read these before you work in their folders: {', '.join(nested)}")
    return "\n\n".join(sections)[:MAX_CHARACTERS]
