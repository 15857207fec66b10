"""Capped, jittered backoff that is stored, so that a restart does not reset it."""

import zlib

from schemas.base import Model, Time

MAX_DELAY_SECONDS = 300.0


def delay_seconds(failures: int, seed: str, cap: float = MAX_DELAY_SECONDS) -> float:
    # Jitter comes from the name, which keeps planners pure and still spreads objects apart.
    jitter = zlib.crc32(f"{seed}/{failures}".encode()) / 2**32
    return min(2.0 ** min(failures - 1, 20), cap) * (0.75 + jitter / 4)


class Backoff(Model):
    failures: int
    until: Time
    cause: str
    inputs: str
    """What was tried. Different inputs deserve a fresh try at once."""

    def remaining(self, inputs: str, now: float) -> float:
        wait = self.until - now
        # A wait beyond the cap can only mean that the clock stepped back.
        return wait if inputs == self.inputs and 0 < wait <= MAX_DELAY_SECONDS else 0


def failed_again(before: Backoff | None, inputs: str, cause: str, now: float) -> Backoff:
    failures = before.failures + 1 if before and before.inputs == inputs else 1
    until = now + delay_seconds(failures, inputs)
    return Backoff(failures=failures, until=until, cause=cause, inputs=inputs)
