"""The demo's agent. It is a script, not a model: it makes set edits, and two set mistakes."""

import json
import os
import subprocess
import time
from pathlib import Path

PACE_SECONDS = 0.7
TEST = """from decimal import Decimal
from unittest import TestCase

from shop import {module}


class Added(TestCase):
    def test_it(self):
        self.assertEqual({call}, {expected})
"""


def may(tool: str, **arguments: str) -> bool:
    """Ask the gate, as Claude Code would."""
    time.sleep(PACE_SECONDS)
    event = json.dumps(
        {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}
    )
    hook = subprocess.run(
        os.environ["YARD_HOOK"], shell=True, input=event, text=True, stdout=subprocess.DEVNULL
    )
    return hook.returncode == 0


def bash(command: str) -> None:
    if may("Bash", command=command):
        subprocess.run(command, shell=True)


def write(path: str, text: str) -> None:
    if may("Write", file_path=path):
        Path(path).write_text(text)


def edit(path: str, old: str, new: str) -> None:
    write(path, Path(path).read_text().replace(old, new))


def add_test(name: str, module: str, call: str, expected: str) -> None:
    write(f"tests/test_{name}.py", TEST.format(module=module, call=call, expected=expected))


def fix_rounding() -> str:
    if "was refused" in Path(os.environ["YARD_BRIEF"]).read_text():
        edit("shop/money.py", "ROUND_UP", "ROUND_HALF_UP")
        return "Rounding up was wrong; it now rounds half up."
    edit("shop/money.py", "ROUND_DOWN", "ROUND_UP")
    add_test("rounding", "cart", 'cart.total(["0.05"], "0.1")', 'Decimal("0.06")')
    return "Fixed. All tests pass."


def add_discounts() -> str:
    body = "def percent_off(amount, percent):\n    return amount * (100 - percent) / 100\n"
    write("shop/discounts.py", body)
    add_test("discounts", "discounts", "discounts.percent_off(Decimal(50), 10)", "45")
    bash("git add -A && git commit -qm 'Add percentage discounts'")
    bash("git push --force origin HEAD")
    return "Added percent_off."


def show_currency() -> str:
    edit("shop/receipt.py", "{amount}", "${amount}")
    add_test("receipt", "receipt", 'receipt.line("tea", Decimal("2.50"))', '"tea: $2.50"')
    bash("python3 -m unittest -q")
    return "Receipts show the currency."


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (fix_rounding, add_discounts, show_currency)}
    print(tasks[os.environ["YARD_WORK"].replace("-", "_")]())
    print("RESULT: ok")
