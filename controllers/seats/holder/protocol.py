"""What a holder and its client say to each other: JSON, in frames."""

import hmac
import json
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal, NamedTuple, get_args

# A holder and its daemon are upgraded at different times, so each speaks the previous one too.
VERSION = 2
_TERMINAL_FIELDS_NEW_IN_VERSION = ("typing", "attached")

Key = Literal["enter", "up", "down", "escape"]


class Mode(IntEnum):
    """The private modes that a viewer's terminal copies. None makes a terminal send by itself."""

    APPLICATION_CURSOR = 1
    VISIBLE_CURSOR = 25
    MOUSE_CLICKS = 1000
    MOUSE_DRAGS = 1002
    MOUSE_MOVES = 1003
    MOUSE_AS_SGR = 1006
    BRACKETED_PASTE = 2004


class Size(NamedTuple):
    rows: int
    columns: int


class HolderError(Exception):
    """The holder did not answer, refused, or could not launch. The message names the cause."""


@dataclass(frozen=True)
class Setup:
    """What a new holder reads on stdin, since other processes can see arguments and variables."""

    socket: str
    lock: str
    token: str


@dataclass(frozen=True)
class Terminal:
    """The latest launch, running or ended."""

    launch_id: str
    pid: int
    exit_code: int | None  # Negative for a signal. Once it is set, the screen is final.
    title: str
    lines: tuple[str, ...]
    bracketed_paste: bool
    quiet_seconds: float
    typing: bool = False  # A person's draft may be in the input box.
    attached: bool = False  # A viewer that may type is attached.


@dataclass(frozen=True)
class Picture:
    """The screen, for a viewer to draw."""

    rows: list[str]  # Text and SGR sequences.
    cursor_row: int
    cursor_column: int
    modes: list[int]


@dataclass(frozen=True)
class Observe:
    pass


@dataclass(frozen=True)
class Launch:
    launch_id: str
    argv: list[str]
    env: dict[str, str]
    cwd: str


@dataclass(frozen=True)
class Paste:
    launch_id: str
    text: str


@dataclass(frozen=True)
class Press:
    launch_id: str
    key: Key


@dataclass(frozen=True)
class ReadText:
    pass


@dataclass(frozen=True)
class Watch:
    """Answered at once, and again at every change."""


@dataclass(frozen=True)
class Attach:
    """Answered at once, and then with pictures, or with None while no agent runs."""

    rows: int
    columns: int
    read_only: bool


@dataclass(frozen=True)
class Type:
    """From an attached viewer, and not answered."""

    keys_hex: str


@dataclass(frozen=True)
class Resize:
    """From an attached viewer, and not answered."""

    rows: int
    columns: int


@dataclass(frozen=True)
class Quit:
    pass


Request = Observe | Launch | Paste | Press | ReadText | Watch | Attach | Type | Resize | Quit
Result = Terminal | Picture | int | str | None

_REQUEST_TYPES: dict[str, type[Request]] = {kind.__name__: kind for kind in get_args(Request)}


def encode_request(request: Request, token: str, version: int = VERSION) -> bytes:
    verb = type(request).__name__
    return _encode({"version": version, "token": token, "verb": verb, "fields": request})


def decode_request(payload: bytes, token: str) -> tuple[Request, int]:
    """The request, and the version to answer in."""
    try:
        message = json.loads(payload)
        if not hmac.compare_digest(message["token"].encode(), token.encode()):
            raise HolderError("wrong token")
        if (version := message["version"]) not in (VERSION, VERSION - 1):
            raise HolderError(f"the holder speaks version {VERSION}, not {version}")
        return _REQUEST_TYPES[message["verb"]](**message["fields"]), version
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise HolderError("malformed request") from error


def encode_result(result: Result, version: int = VERSION) -> bytes:
    if isinstance(result, Terminal) and version < VERSION:
        known = {k: v for k, v in vars(result).items() if k not in _TERMINAL_FIELDS_NEW_IN_VERSION}
        return _encode({"result": known})
    return _encode({"result": result})


def encode_refusal(reason: str) -> bytes:
    return _encode({"refusal": reason})


def decode_result(payload: bytes) -> Any:
    """The result as plain JSON values. A refusal is raised."""
    try:
        reply = json.loads(payload)
        if "refusal" in reply:
            raise HolderError(reply["refusal"])
        return reply["result"]
    except (KeyError, TypeError, ValueError) as error:
        raise HolderError("malformed reply") from error


def _encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message, default=vars).encode()
