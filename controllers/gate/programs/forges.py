"""The GitHub and GitLab clients: merges, and branches changed through the API."""

import re
from collections.abc import Iterator, Sequence

from controllers.gate.actions import FORCE_PUSH, FORGE_MERGE, Action, MoveBranch, does, unclear
from controllers.gate.command import Command
from controllers.gate.options import Arguments, Usage
from controllers.gate.text import folded, is_known

_FIELDS = "-f -F --field --raw-field"
_USAGE = Usage(f"{_FIELDS} -R --repo -X --method -H --header --input -q --jq --hostname")
_MERGE_ENDPOINT = re.compile(r"/(merge|merges|merge-upstream)/?(\?.*)?$")
_BRANCH_ENDPOINT = re.compile(r"/(?:git/refs/heads|branches)/([^?]+)")
_MERGE_MUTATION = re.compile(
    r"mergePullRequest|enablePullRequestAutoMerge|enqueuePullRequest|mergeBranch|mergeRequestAccept"
)


def forge_actions(command: Command) -> Iterator[Action]:
    arguments = _USAGE.parse(command.args)
    if "--help" in command.args[-1:] and len(command.args) == len(arguments.operands) + 1:
        return
    match arguments.operands:
        case ("pr" | "mr", "merge" | "accept", *_):
            yield FORGE_MERGE
        case ("api", "graphql", *_):
            yield from _graphql(arguments, command)
        case ("api", endpoint, *_) if not _only_reads(arguments):
            yield does("forge-change", command)
            yield from endpoint_actions(endpoint, arguments.values(_FIELDS))
        case ("pr" | "mr", word, *_) | (word, *_) if not is_known(word):
            yield unclear(f"{command.program}'s subcommand is not known yet")


def _only_reads(arguments: Arguments) -> bool:
    implied = "post" if arguments.has(f"{_FIELDS} --input") else "get"
    return folded([implied, *arguments.values("-X --method")][-1]) == "get"


def endpoint_actions(endpoint: str, fields: Sequence[str] = ()) -> Iterator[Action]:
    """What a request that is not a read does to branches."""
    if _MERGE_ENDPOINT.search(folded(endpoint)):
        yield FORGE_MERGE
    elif branch := _BRANCH_ENDPOINT.search(endpoint):
        yield MoveBranch(branch[1].removesuffix("/rename").partition("/protection")[0])
        if "force=true" in fields:
            yield FORCE_PUSH
    elif "/contents/" in endpoint:
        named = [field.removeprefix("branch=") for field in fields if field.startswith("branch=")]
        yield from map(MoveBranch, named or ["main"])  # Unnamed, it commits to the default branch.
    elif not is_known(endpoint.rpartition("/")[2]):
        yield unclear("the API endpoint is not known yet")


def _graphql(arguments: Arguments, command: Command) -> Iterator[Action]:
    queries = [field for field in arguments.values(_FIELDS) if field.startswith("query=")]
    if any(_MERGE_MUTATION.search(text) for text in [*queries, command.stdin]):
        yield FORGE_MERGE
    elif not queries or any(
        query.startswith("query=@") or not is_known(query) for query in queries
    ):
        yield unclear("the GraphQL query is not known yet")
    elif any(re.search(r"\bmutation\b", query) for query in queries):
        yield does("forge-change", command)
