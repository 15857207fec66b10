"""`yard` as a seat has it: `seat send` and `heavy`, over the seats' socket.

It runs as `python -I -S seat_yard.py`, where nothing but the stdlib and its two neighbours is seen.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from controllers.seats import relay, slots
else:
    sys.path.append(str(Path(__file__).parent))
    import relay
    import slots

USAGE = "in a seat, yard has `yard seat send SEAT TEXT` and `yard heavy -- COMMAND`"


def ask(**errand: object) -> str:
    code, text = relay.exchange(b"errand ", json.dumps(errand).encode())
    if code:
        raise SystemExit(text.decode().strip())
    return text.decode()


def main(args: list[str]) -> int:
    match args:
        case ["seat", "send", to, *words] if words:
            text = sys.stdin.read() if words == ["-"] else " ".join(words)
            print(ask(errand="send", to=to, text=text))
            return 0
        case ["heavy", "--", *argv] | ["heavy", *argv] if argv and not argv[0].startswith("-"):
            return slots.run_in_slot(
                argv, lambda id, keep: bool(ask(errand="heavy", id=id, keep=keep))
            )
    # For `yard validate` and the like.
    own = os.environ["YARD_BIN"]
    others = os.pathsep.join(it for it in os.get_exec_path() if it != own)
    if args[:1] not in (["seat"], ["heavy"]) and (whole := shutil.which("yard", path=others)):
        os.execv(whole, [whole, *args])
    raise SystemExit(USAGE)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except OSError as error:
        sys.exit(f"yard: its daemon cannot be reached ({error})")
