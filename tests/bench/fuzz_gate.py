"""Feeds the gate mutations of its corpus, and reports any crash or slow answer.

Run it with `python -m tests.bench.fuzz_gate`. The inputs are only classified, never run.
"""

import faulthandler
import random
import sys
import time

import click

from controllers.gate import Shell, judge
from schemas.policy import PolicySpec
from tests.controllers.gate.cases import CASES, SCOPE

SLOW_SECONDS = 2
HUNG_SECONDS = 120
BATCH = 1000
WORDS = sorted({word for case in CASES for word in case.command.split()})
MARKS = [*"'\"`\\$(){}[]<>|&;#*?~=!%/@:,-§ \t\n\0\ud800é", "$(", "${", "<<", "((", "--", "''"]


def mutated(rng):
    text = rng.choice(CASES).command
    for _ in range(rng.randint(1, 5)):
        start = rng.randint(0, len(text))
        end = min(len(text), start + rng.choice((0, 0, 1, 4, 20)))
        pieces = (
            "",
            rng.choice(MARKS),
            f" {rng.choice(WORDS)} ",
            f"{rng.choice('|; ')}{rng.choice(CASES).command}",
            text[start:end] * rng.randint(2, 30),
        )
        text = text[:start] + rng.choice(pieces) + text[end:]
    return text


@click.command()
@click.option("--inputs", default=1_000_000)
@click.option("--seed", default=0)
def main(inputs, seed):
    rng, policy = random.Random(seed), PolicySpec()
    failures, slowest = 0, 0.0
    for done in range(inputs):
        if done % BATCH == 0:
            faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)
        text, started = mutated(rng), time.process_time()
        verdict = judge(Shell(text), SCOPE, policy)
        seconds = time.process_time() - started
        slowest = max(slowest, seconds)
        if verdict.rule == "gate-error" or seconds > SLOW_SECONDS:
            failures += 1
            print(f"{seconds:.1f} s, {verdict.reason} {text!a}", flush=True)
    print(f"{inputs} inputs, {failures} failures, slowest {slowest * 1e3:.0f} ms")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
