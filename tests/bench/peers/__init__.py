"""The tools that yard is compared with. One that cannot be had is an `Absent` that says why."""

import shutil
from contextlib import nullcontext

from tests.bench.peers import cao, packages
from tests.bench.sampling import Absent


class Peers:
    def __init__(self, wanted):
        self._wanted = wanted

    def programs(self, package):
        """The folder of this package's programs."""
        return packages.installed(package) if self._wanted else Absent("not run")

    def cao(self, seats):
        """A context in which CLI Agent Orchestrator runs this many idle stub seats."""
        programs = self.programs(packages.CAO)
        if isinstance(programs, Absent):
            return nullcontext(programs)
        if not shutil.which("tmux"):
            return nullcontext(Absent("needs tmux"))
        return cao.running(programs, seats)
