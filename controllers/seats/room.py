"""How many seats the machine has room for, and which. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor

GIB = 2**30
MEMORY_RESERVE = 2 * GIB
MEMORY_PER_SEAT = GIB
DISK_RESERVE = 2 * GIB
CPU_CLOSES_AT, CPU_OPENS_AT = 85, 70
# Someone else's build must not keep every seat from working.
SEATS_WHATEVER_THE_CPU = 4
SAMPLES_TO_COOL = 4
THERMAL_FACTORS = (1.0, 0.75, 0.5, 0.25)


@dataclass(frozen=True)
class Sample:
    cores: int
    memory: int
    memory_free: int
    disk_free: int
    seats: int = 0
    """How many were running, and so are not in `memory_free`."""
    cpu_percent: float = 0
    heat: int = 0
    """An index into THERMAL_FACTORS."""


@dataclass(frozen=True)
class Climate:
    """The latest sample, and what is remembered of earlier ones so that nothing flaps."""

    sample: Sample
    cpu_busy: bool = False
    heats: tuple[int, ...] = ()

    def after(self, sample: Sample) -> "Climate":
        busy = sample.cpu_percent >= (CPU_OPENS_AT if self.cpu_busy else CPU_CLOSES_AT)
        return Climate(sample, busy, (*self.heats, sample.heat)[-SAMPLES_TO_COOL:])

    @property
    def thermal_factor(self) -> float:
        return THERMAL_FACTORS[max(self.heats, default=0)]

    @property
    def target(self) -> int:
        memory_cap = (self.sample.memory - MEMORY_RESERVE) / MEMORY_PER_SEAT
        # An agent mostly waits for its model, so even a small machine has CPU for several.
        cpu_budget = max(6 + self.sample.cores / 2, self.sample.cores)
        return max(1, floor(min(memory_cap, cpu_budget) * self.thermal_factor))

    def heavy_slots(self, wanted: int | None) -> int:
        return max(1, floor((wanted or max(2, self.sample.cores // 2)) * self.thermal_factor))

    def allowance(self, running: int) -> tuple[int, str]:
        """How many seats may run, and why no more. Load only keeps more from starting."""
        heat = " while it is hot" if self.thermal_factor < 1 else ""
        fit = (self.sample.memory_free - MEMORY_RESERVE) // MEMORY_PER_SEAT
        bounds = [
            (self.target, f"this machine runs at most {self.target} seats{heat}"),
            (
                max(1, running, self.sample.seats + fit),
                "a new seat needs 1 GiB, beyond 2 GiB in reserve",
            ),
        ]
        if self.sample.disk_free < DISK_RESERVE:
            bounds.append((max(1, running), "less than 2 GiB of disk is free"))
        if self.cpu_busy:
            bounds.append((max(SEATS_WHATEVER_THE_CPU, running), "the CPU is too busy"))
        return min(bounds, key=lambda bound: bound[0])


@dataclass(frozen=True)
class Candidate:
    name: str
    working: bool = False
    wanted: bool = False
    """An item or a message waits that it could take."""
    core: bool = False
    running: bool = False
    asleep: bool = False


def admit(oldest_first: Sequence[Candidate], limit: int) -> tuple[str, ...]:
    """A seat with nothing to do gives way to one that has, so that no item waits for ever."""

    def rank(it: Candidate) -> tuple[bool, ...]:
        dormant = it.asleep and not it.wanted
        return not it.working, not it.wanted, dormant, not it.core, not it.running

    return tuple(sorted(it.name for it in sorted(oldest_first, key=rank)[:limit]))
