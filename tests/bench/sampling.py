"""Taking samples, so that a busy machine weighs on every contender alike."""

from dataclasses import dataclass
from statistics import median

WARM_UP_ROUNDS = 2


@dataclass(frozen=True)
class Absent:
    """Stands in for a contender that cannot be had, for its samplers, and for their figures."""

    reason: str

    def __getattr__(self, sampler):
        return self


def medians(*samplers, rounds):
    """Call the samplers in turn, round after round, and return the median of each."""
    samples = {sampler: [] for sampler in samplers if not isinstance(sampler, Absent)}
    for _ in range(WARM_UP_ROUNDS + rounds):
        for sampler, taken in samples.items():
            taken.append(sampler())
    return [median(samples[it][WARM_UP_ROUNDS:]) if it in samples else it for it in samplers]
