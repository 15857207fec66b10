"""The model-labelled corpus. Its commands are only ever classified, never run.

`corpus/DECISION.RULE.txt` holds one command to a line. A line that starts with `|` continues it.
"""

import re
from pathlib import Path
from typing import NamedTuple

from controllers.gate import Scope

SCOPE = Scope(
    workspace="/yard/seats/dev",
    cwd="/yard/seats/dev",
    branch="yard/fix",
    home="/home/ada",
    base_branch="trunk",
    scratch=("/yard/scratch/dev",),
)


class Case(NamedTuple):
    command: str
    decision: str
    rule: str


CASES = [
    Case(re.sub(r"\n\| ?", "\n", command), *file.stem.split("."))
    for file in sorted(Path(__file__).with_name("corpus").glob("*.txt"))
    for command in re.split(r"\n(?!\|)", file.read_text(encoding="utf-8").rstrip("\n"))
]
