"""What seats that print steadily cost."""

from tests.bench import costs
from tests.bench.benchmarks.idle import SEATS, shares_of_a_core
from tests.bench.benchmarks.memory import median_pss
from tests.bench.report import Row, megabytes, percent
from tests.bench.yards import running_yard

# 500 writes of 100 bytes a second. Each is a coloured line and a repainted status, as from a TUI.
AGENT = r"""exec python -I -S -c '
import itertools, os, time
started = time.monotonic()
for n in itertools.count():
    line = f"\r\033[K\033[38;5;{n % 200 + 20:03}m{n:8} " + "word " * 11
    os.write(1, f"{line}\033[m\n\033[1m● working…\033[m".encode())
    time.sleep(max(started + n / 500 - time.monotonic(), 0))
'"""


def run(peers):
    with running_yard() as yard:
        yard.keep_busy(SEATS, AGENT)
        holders = yard.holders()
        processes = [yard.daemon(), *holders]
        [share] = shares_of_a_core(lambda: costs.cpu_seconds(*processes))
        pss = median_pss(holders)
    yield Row(f"Share of a core, {SEATS} seats printing 50 KB/s each", percent, share, at_most=0.15)
    yield Row("Holder PSS with full scrollback", megabytes, pss, at_most=20 * 2**20)
