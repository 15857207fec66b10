"""The gate: a pure function from a tool call to allow, ask or deny.

It is defence in depth against mistakes, not a security boundary: it reads what a command line
says, and cannot see what a script on disk will do.

    shell/      text -> the simple commands that would run, wrappers removed
    programs/   a command -> the actions it takes, mostly by the data in table/
    tools.py    any other call -> the actions it takes
    rules.py    an action -> its kind
    rulings.py  a kind -> a verdict, under the Policy
    judge.py    joins them; the strictest verdict wins
"""

from controllers.gate.calls import (
    McpTool,
    OtherTool,
    Patch,
    ReadFile,
    Scope,
    Shell,
    ToolCall,
    Verdict,
    WriteFile,
    describe,
    strictest,
)
from controllers.gate.judge import judge, suggest

__all__ = [
    "McpTool",
    "OtherTool",
    "Patch",
    "ReadFile",
    "Scope",
    "Shell",
    "ToolCall",
    "Verdict",
    "WriteFile",
    "describe",
    "judge",
    "strictest",
    "suggest",
]
