"""The built-in table of programs. Reading these files, once, is the gate's only I/O.

A section is a `schemas.policy.Program`, with the `names` of the programs that it describes.
"""

import tomllib
from functools import cache, lru_cache
from pkgutil import get_data
from typing import Any

from schemas.policy import Program

TOPICS = ("shell", "development", "packages", "git", "services", "system")
UNLISTED = Program.model_construct()


@cache
def sections(topic: str) -> dict[str, dict[str, Any]]:
    text = (get_data(__name__, f"{topic}.toml") or b"").decode()
    named = ((it.pop("names").split(), it) for it in tomllib.loads(text)["program"])
    return {name: section for names, section in named for name in names}


@lru_cache(maxsize=512)
def entry(program: str) -> Program | None:
    found = (sections(topic)[program] for topic in TOPICS if program in sections(topic))
    return next(map(Program.model_validate, found), None)
