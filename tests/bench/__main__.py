"""Run the benchmarks and print one Markdown table. Progress goes to stderr."""

import sys
import time

import click

from tests.bench import benchmarks, report
from tests.bench.peers import Peers


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(benchmarks.NAMES))
@click.option("--no-peers", is_flag=True, help="Measure yard alone.")
def main(names, no_peers):
    """Run the named benchmarks, or all of them."""
    peers, rows = Peers(wanted=not no_peers), []
    for name in names or benchmarks.NAMES:
        started = time.monotonic()
        rows += benchmarks.run(name, peers)
        print(f"{name}: {time.monotonic() - started:.0f} s", file=sys.stderr)
    print(report.table(rows), report.hardware(), sep="\n\n")


if __name__ == "__main__":
    main()
