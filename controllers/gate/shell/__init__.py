"""Reads bash without running it.

`scanner` and `parser` cut text into words, `grammar` arranges them into the tree of `syntax`, and
`reader` walks that tree as the shell would, with the help of the remaining modules.
"""

from controllers.gate.shell.reader import read

__all__ = ["read"]
