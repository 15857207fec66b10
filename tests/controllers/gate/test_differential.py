"""The gate's argument lists against those of a second parser, shfmt."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass

import pytest

from controllers.gate.shell.effort import Effort
from controllers.gate.shell.parser import parse
from controllers.gate.shell.syntax import Computed, Simple, Text, bare_text
from tests.controllers.gate.cases import CASES

EXPANSION = "\0"
# shfmt gives these nodes of their own, or none.
NOT_CALLS = {"export", "local", "declare", "readonly", "let", "test", EXPANSION}
# Unlike bash, shfmt does not join a continued line before it looks for a heredoc's end, and takes
# single quotes within "${…}" to protect a substitution.
SHFMT_MISREADS = re.compile(r"E\\\nOF|:-'\$\(")


def test_argument_lists_agree_with_shfmt():
    if not shutil.which("shfmt"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("shfmt is not installed")
    commands = [case.command for case in CASES if not SHFMT_MISREADS.search(case.command)]
    with ThreadPoolExecutor(2) as pool:
        trees = {
            it: tree for it, tree in zip(commands, pool.map(shfmt, commands), strict=True) if tree
        }
    assert len(trees) > 0.98 * len(commands)
    lists = {
        it: (calls(ours(parse(it, Effort()))), calls(theirs(tree))) for it, tree in trees.items()
    }
    assert {it: pair for it, pair in lists.items() if pair[0] != pair[1]} == {}


def shfmt(command):
    done = subprocess.run(
        ["shfmt", "-ln=bash", "--to-json"], input=command, capture_output=True, text=True
    )
    return json.loads(done.stdout) if done.returncode == 0 else None


def calls(lists):
    return Counter(argv for argv in lists if argv and argv[0] not in NOT_CALLS)


def ours(node):
    if isinstance(node, Simple):
        words = list(node.words)
        while words and re.match(r"\w+(\[.*\])?\+?=", "".join(bare_text((it,)) for it in words[0])):
            words.pop(0)
        if words and not isinstance(words[0][0], Computed):
            yield tuple(
                "".join(it.text if isinstance(it, Text) else EXPANSION for it in word)
                for word in words
            )
    if is_dataclass(node):
        node = [getattr(node, field.name) for field in fields(node)]
    if isinstance(node, list | tuple):
        for child in node:
            yield from ours(child)


def theirs(node):
    if isinstance(node, dict):
        if node.get("Type") == "CallExpr":
            yield tuple(text_of(word["Parts"], r"\\(.)") for word in node.get("Args", ()))
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from theirs(child)


def text_of(parts, escape):
    def text(part):
        value = part.get("Value", "")
        match part["Type"]:
            case "Lit":
                return re.sub(escape, r"\1", value.replace("\\\n", ""))
            case "SglQuoted":
                return value.encode().decode("unicode_escape") if part.get("Dollar") else value
            case "DblQuoted":
                return text_of(part.get("Parts", ()), r'\\([$`"\\])')
        return EXPANSION

    return "".join(map(text, parts))
