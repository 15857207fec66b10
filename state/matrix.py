"""Which command takes a work item from which state to which. Terminal states refuse them all."""

from enum import Enum, auto

from schemas.work import State


class Command(Enum):
    CLAIM = auto()
    START = auto()
    COMPLETE = auto()
    FAIL = auto()
    BLOCK = auto()
    UNBLOCK = auto()
    HAND_OFF = auto()
    DENY = auto()
    CANCEL = auto()


_FROM_ANY_LIVE_STATE = {
    Command.BLOCK: State.BLOCKED,
    Command.HAND_OFF: State.HANDED_OFF,
    Command.CANCEL: State.CANCELLED,
}
_OUTCOMES = {Command.COMPLETE: State.DONE, Command.FAIL: State.FAILED}
_CLAIM = {Command.CLAIM: State.CLAIMED}
_DENY = {Command.DENY: State.DENIED}

MATRIX: dict[State, dict[Command, State]] = {
    State.PENDING: _FROM_ANY_LIVE_STATE | _CLAIM | _DENY,
    State.CLAIMED: _FROM_ANY_LIVE_STATE | _OUTCOMES | _DENY | {Command.START: State.RUNNING},
    State.RUNNING: _FROM_ANY_LIVE_STATE | _OUTCOMES,
    State.BLOCKED: _FROM_ANY_LIVE_STATE | _CLAIM | _DENY | {Command.UNBLOCK: State.PENDING},
}


class IllegalMove(Exception):
    pass


def after(state: State, command: Command) -> State:
    if (following := MATRIX.get(state, {}).get(command)) is None:
        raise IllegalMove(f"cannot {command.name.lower()} an item that is {state}")
    return following
