"""What a holder and its client say to each other: JSON, one request per connection."""

import hmac
import json
from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

VERSION = 1

Key = Literal["enter", "up", "down", "escape"]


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
class Quit:
    pass


Request = Observe | Launch | Paste | Press | ReadText | Watch | Quit
Result = Terminal | int | str | None

_REQUEST_TYPES: dict[str, type[Request]] = {kind.__name__: kind for kind in get_args(Request)}


def encode_request(request: Request, token: str) -> bytes:
    verb = type(request).__name__
    return _encode({"version": VERSION, "token": token, "verb": verb, "fields": request})


def decode_request(payload: bytes, token: str) -> Request:
    try:
        message = json.loads(payload)
        if not hmac.compare_digest(message["token"].encode(), token.encode()):
            raise HolderError("wrong token")
        if message["version"] != VERSION:
            raise HolderError(f"the holder speaks version {VERSION}, not {message['version']}")
        return _REQUEST_TYPES[message["verb"]](**message["fields"])
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise HolderError("malformed request") from error


def encode_result(result: Result) -> bytes:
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
    return json.dumps(message, default=asdict).encode()
