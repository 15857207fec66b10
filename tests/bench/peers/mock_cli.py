"""The stub agent of a CAO seat. It notes when each message came, in a file of that name."""

import sys
import time
from pathlib import Path

PROMPT = "\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT} "
# A terminal may wrap a pasted message in these.
PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"

print(PROMPT, end="", flush=True)
for line in sys.stdin:
    received_at = time.time()
    if message := line.replace(PASTE_START, "").replace(PASTE_END, "").strip():
        Path(message).write_text(str(received_at))
        print(f"> MOCK: {message}")
    print(PROMPT, end="", flush=True)
