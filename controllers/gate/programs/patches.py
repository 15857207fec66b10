"""The files that a patch changes."""

import re

from controllers.gate.actions import Action, Remove, Write, unclear
from controllers.gate.text import absolute

_ENVELOPE = re.compile(r"^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): *(.+)", re.M)
_DIFF = re.compile(
    r"^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+)"
    r"|^(?:rename|copy) (?:from|to) (.+)"
    r'|^diff --git ("?a/\S+) ("?b/\S+)',
    re.MULTILINE,
)


def patch_actions(text: str, cwd: str) -> list[Action]:
    actions: list[Action] = [
        (Remove if verb == "Delete File" else Write)(absolute(path.strip(), cwd))
        for verb, path in _ENVELOPE.findall(text)
    ]
    names = (name.strip() for header in _DIFF.findall(text) for name in header)
    for name in dict.fromkeys(name for name in names if name not in ("", "/dev/null")):
        if "\\" in name:
            actions.append(unclear("a file name in the patch is escaped"))
        actions.append(Write(absolute(re.sub(r"^[ab]/", "", name.strip('"')), cwd)))
    return actions or [unclear("the patch names no file")]
