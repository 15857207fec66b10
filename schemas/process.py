"""What can be known about a process. Standard library only: holders import it."""

from dataclasses import dataclass
from typing import Literal

Evidence = Literal["present", "absent", "unknown"]


@dataclass(frozen=True)
class ProcessId:
    """A pid alone can be reused; with its start time it names one process."""

    pid: int
    started: float
