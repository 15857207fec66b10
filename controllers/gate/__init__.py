"""The gate: a pure function from a tool call to allow, ask or deny.

It is defence in depth against mistakes, not a security boundary: it reads what a command line
says, and cannot see what a script or an interpreter will do.

    shell/      text -> the simple commands that would run, wrappers removed
    programs/   a command -> the actions it takes
    rules.py    an action -> a verdict
    judge.py    joins them and applies the Policy; the strictest verdict wins
"""

from controllers.gate.calls import OtherTool, ReadFile, Scope, Shell, ToolCall, Verdict, WriteFile
from controllers.gate.judge import judge

__all__ = ["OtherTool", "ReadFile", "Scope", "Shell", "ToolCall", "Verdict", "WriteFile", "judge"]
