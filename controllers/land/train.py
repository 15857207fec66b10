"""The train's decisions. Each car is the one before it with one more change merged in."""

from collections.abc import Sequence
from dataclasses import dataclass

from schemas.records import Change, Job


@dataclass(frozen=True)
class Car:
    change: Change
    commit: str
    build: Job


@dataclass(frozen=True)
class Arrive:
    cars: Sequence[Car]


@dataclass(frozen=True)
class Eject:
    change: Change
    reason: str
    failure: str


def plan(cars: Sequence[Car]) -> Arrive | Eject | None:
    green = next((i for i, car in enumerate(cars) if car.build.state != "passed"), len(cars))
    if green:
        return Arrive(cars[:green])
    # A red car further back may owe that to a change ahead of it, so it waits to be in front.
    if cars and cars[0].build.state == "failed":
        failure = f"Merged with the base as it is now, the change fails.\n{cars[0].build.output}"
        return Eject(cars[0].change, "MergeFailed", failure)
    return None
