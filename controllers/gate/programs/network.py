"""HTTP clients: what they save, and what they send where."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from controllers.gate.actions import Action, does
from controllers.gate.command import Command
from controllers.gate.options import Usage
from controllers.gate.programs.files import writes
from controllers.gate.programs.forges import endpoint_actions
from controllers.gate.programs.listed import reads

DOWNLOADERS = ("curl", "wget")

_LOOPBACK = re.compile(
    r"(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?=:))(:[\d\0]+)?(/|$)"
)
_METADATA = re.compile(r"169\.254\.169\.254|169\.254\.170\.2|metadata\.google\.internal")
_READING_METHODS = ("GET", "HEAD", "OPTIONS")
_CHANGING_METHODS = ("POST", "PUT", "PATCH", "DELETE")


def _request(command: Command, urls: Sequence[str], sends: bool) -> Iterator[Action]:
    if any(map(_METADATA.search, urls)):
        yield does("credential", command)
    if sends and not (urls and all(map(_LOOPBACK.match, urls))):
        yield does("upload", command)
        for url in urls:
            yield from endpoint_actions(url) if "/repos/" in url or "/projects/" in url else ()
    yield from reads(command, [url for url in urls if url.startswith("file:")])


def _changes(methods: Sequence[str]) -> bool:
    return any(method.upper() not in _READING_METHODS for method in methods)


def _saved(command: Command, urls: Sequence[str]) -> list[Action]:
    return writes(command, (posixpath.basename(url.partition("?")[0]) or "index" for url in urls))


_CURL_FILES = "-o -D -c --output --dump-header --cookie-jar --trace --stderr"
_CURL_DATA = (
    "-d -F --data --data-raw --data-binary --data-ascii --data-urlencode --json --form"
    " --form-string"
)
_CURL_INPUTS = "-T -K --upload-file --config"
_CURL = Usage(
    f"{_CURL_FILES} {_CURL_DATA} {_CURL_INPUTS} --output-dir -A -b -C -e -E -H -m -r -u -w -x -X"
    " --header --request --url --max-time --connect-timeout --retry --retry-delay --user"
    " --user-agent --write-out --cookie --cacert --proxy --resolve --unix-socket",
    switches="--head",
)


def _curl(command: Command) -> Iterator[Action]:
    arguments = _CURL.parse(command.args)
    urls = [*arguments.operands, *arguments.values("--url")]
    data, inputs = arguments.values(_CURL_DATA), arguments.values(_CURL_INPUTS)
    texts = [*data, *arguments.values("-H --header")]
    yield from reads(command, [*inputs, *(it for it in texts if "@" in it or "=<" in it)])
    has_body = bool(inputs or (data and not arguments.has("-G --get")))
    yield from _request(command, urls, has_body or _changes(arguments.values("-X --request")))
    if arguments.has("--unix-socket"):
        yield does("system", command)
    command = command.inside(*arguments.values("--output-dir"))
    yield from writes(command, arguments.values(_CURL_FILES))
    if arguments.has("-O --remote-name-all"):
        yield from _saved(command, urls)


_WGET_FILES = "-O -o -a --output-document --output-file --append-output"
_WGET_BODY = "--post-data --post-file --body-data --body-file"
_WGET = Usage(f"{_WGET_FILES} {_WGET_BODY} -P --directory-prefix -t -T -U -i -e --method --header")


def _wget(command: Command) -> Iterator[Action]:
    arguments = _WGET.parse(command.args)
    yield from reads(command, arguments.values("--post-file --body-file -i"))
    sends = arguments.has(_WGET_BODY) or _changes(arguments.values("--method"))
    yield from _request(command, arguments.operands, sends)
    yield from writes(command, arguments.values(_WGET_FILES))
    if not arguments.has("-O --output-document --spider"):
        folders = arguments.values("-P --directory-prefix")
        yield from _saved(command.inside(*folders), arguments.operands)


def _httpie(command: Command) -> Iterator[Action]:
    operands = Usage("-a -o --auth --output --session").parse(command.args).operands
    method = operands[0].upper() if operands else ""
    rest = operands[method in (*_READING_METHODS, *_CHANGING_METHODS) :]
    has_body = any(re.match(r"[\w.-]*(:?=(?!=)|@)", item) for item in rest[1:])
    yield from _request(command, rest[:1], has_body or method in _CHANGING_METHODS)


NETWORK_PROGRAMS = {"curl": _curl, "wget": _wget, **dict.fromkeys(("http", "https", "xh"), _httpie)}
