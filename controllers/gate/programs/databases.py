"""Database clients, by the statements that they are given."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from controllers.gate.actions import Action, Write, does
from controllers.gate.command import Command
from controllers.gate.options import Usage
from controllers.gate.text import is_known

_QUOTED_OR_COMMENT = re.compile(r"""'[^']*+'|"[^"]*+"|`[^`]*+`|--[^\n]*+|/\*(?!!)[^*]*+\*/""")
_STATEMENT_END = re.compile(r";|\n(?=[ \t]*+[.\\])")
_QUERY = re.compile(
    r"""[\s(]*+(?: $ | (?:select|show|explain|describe|desc|with|values|table|pragma|use|summarize
      |begin|commit|rollback|from)\b | \\(?:d\w*|l|x|c|q|conninfo|timing|pset)\b
      | \.(?:tables|schema|headers?|mode|indexes|indices|databases|dump|dbinfo|quit|width)\b )""",
    re.VERBOSE,
)
_ADDITION = re.compile(r"\s*+(?:create|insert|analyze|vacuum|reindex)\b")
_CHANGE = re.compile(
    r"\b(?:drop|delete|update|truncate|alter|grant|revoke|merge|outfile|dumpfile|writefile"
    r"|load_extension|lo_export|setval|pg_(?:terminate|cancel)_backend|pg_read_file)\b|\\!"
)
_MONGO_CHANGE = re.compile(
    r"\.(?:drop|delete|remove|insert|update|replace|create|rename|bulk|save|shutdown|grant"
    r"|findOneAnd|findAndModify|runCommand|adminCommand)|\$(?:out|merge)\b|\brequire\("
)


@dataclass(frozen=True)
class _SqlClient:
    statements: str
    """Options whose value is SQL."""
    valued: str
    inert: str = "-V --version --help"
    is_file: bool = False
    """The database is the first operand, a file, and further operands are SQL."""

    def __call__(self, command: Command) -> Iterator[Action]:
        args = [f"-{it}" if self.is_file and re.match(r"-\w\w", it) else it for it in command.args]
        arguments = Usage(f"{self.statements} {self.valued}", switches="-p").parse(args)
        texts = [*arguments.values(self.statements), *(arguments.operands[1:] * self.is_file)]
        if arguments.has(self.inert):
            return
        sql = _QUOTED_OR_COMMENT.sub(" ", ";".join(texts or [command.stdin])).lower()
        changes = [it for it in _STATEMENT_END.split(sql) if not _QUERY.match(it)]
        # Filling a file in the workspace is ordinary work; emptying one may not be.
        only_adds = self.is_file and all(map(_ADDITION.match, changes))
        if (
            arguments.has("-f --file --init")
            or _CHANGE.search(sql)
            or (changes and not only_adds)
            or (not self.is_file and re.search(r"\binto\b", sql))
        ):
            yield does("database-write", command)
        elif changes:
            yield from (Write(command.path(path)) for path in arguments.operands[:1])


def _mongo(command: Command) -> Iterator[Action]:
    arguments = Usage("--eval").parse(command.args)
    code = ";".join(arguments.values("--eval") or [command.stdin])
    if not arguments.has("--version --help") and (_MONGO_CHANGE.search(code) or not is_known(code)):
        yield does("database-write", command)


DATABASE_CLIENTS: dict[str, Callable[[Command], Iterator[Action]]] = {
    **dict.fromkeys(
        ("psql", "pgcli"),
        _SqlClient("-c --command", "-h -U -d -f -v -o -F -P", "-l -V --list --version --help"),
    ),
    **dict.fromkeys(("mysql", "mariadb", "mycli"), _SqlClient("-e --execute", "-h -u -P -D -S")),
    **dict.fromkeys(
        ("sqlite", "duckdb"),
        _SqlClient(
            "-c --cmd", "--separator --init --nullvalue", "--version --help --readonly", True
        ),
    ),
    **dict.fromkeys(("clickhouse-client", "snowsql", "sqlcmd"), _SqlClient("-q -Q --query", "-h")),
    "cqlsh": _SqlClient("-e --execute", "-u -k"),
    **dict.fromkeys(("mongo", "mongosh"), _mongo),
}
