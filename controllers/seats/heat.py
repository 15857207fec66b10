"""The heat guard: builds give way while the machine is hot, and agents themselves do not."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import psutil

from controllers.host import process
from controllers.seats.slots import NICENESS
from schemas.process import ProcessId

BUILD_PROGRAMS = (
    *("cc", "clang", "gcc", "go", "java", "rustc", "swift", "tsc"),
    *("bazel", "cargo", "cmake", "dotnet", "gradle", "make", "ninja", "pytest", "xcodebuild"),
)


def renice(checks: Iterable[ProcessId | None], agents: Iterable[ProcessId | None]) -> None:
    builds = [*_alive(checks)]
    for agent in _alive(agents):
        with suppress(psutil.Error):
            builds += (it for it in agent.children(recursive=True) if it.name() in BUILD_PROGRAMS)
    for build in builds:
        with suppress(psutil.Error):
            for member in (build, *build.children(recursive=True)):
                member.nice(max(member.nice(), NICENESS))


def _alive(known: Iterable[ProcessId | None]) -> Iterator[psutil.Process]:
    for it in known:
        if it and process.evidence(it) == "present":
            with suppress(psutil.Error):
                yield psutil.Process(it.pid)
