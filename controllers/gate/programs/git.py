"""git: which folders, branches and settings a command changes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from controllers.gate.actions import (
    EVERY_BRANCH,
    FORCE_PUSH,
    Action,
    MergeInto,
    MoveBranch,
    Remove,
    Write,
    configures_git,
    does,
    unclear,
)
from controllers.gate.command import Command
from controllers.gate.options import GIT, Usage
from controllers.gate.programs import git_config
from controllers.gate.programs.checkouts import Checkout, Checkouts
from controllers.gate.programs.listed import reads
from controllers.gate.text import SOME_NAMES, UNKNOWN, collapsed, is_known, is_within

_READERS = """
    annotate archive blame cat-file check-attr check-ignore check-ref-format cherry count-objects
    describe diff diff-files diff-index diff-tree for-each-ref fsck grep help log ls-files ls-remote
    ls-tree merge-base merge-tree name-rev range-diff rev-list rev-parse shortlog show show-branch
    show-ref status var verify-commit verify-tag version whatchanged
"""
_SHOWS_CONTENTS = frozenset({"add", "blame", "cat-file", "diff", "grep", "hash-object", "show"})
_SHOWING = Usage("-S -G -L --format --pretty")
_CHOOSES_ITS_FOLDER = frozenset({"clone", "init", "config"})
_LISTING_VERBS = {
    "branch": ("",),
    "tag": ("",),
    "remote": ("", "show", "get-url"),
    "reflog": ("", "show", "HEAD"),
    "stash": ("list", "show"),
    "worktree": ("list",),
    "submodule": ("", "status", "summary"),
}
_LISTING = Usage(
    "--contains --no-contains --merged --no-merged --points-at --sort --format", "--merge"
)


@dataclass(frozen=True)
class _Call:
    command: Command
    """Already in the folder that `-C` names."""
    args: Sequence[str]
    settings: Sequence[tuple[str, str]]
    checkouts: Checkouts
    checkout: Checkout

    def moves(self, *refs: str) -> list[Action]:
        return [MoveBranch(branch) for ref in refs for branch in self.checkout.named(ref)]

    def writes(self, *paths: str) -> list[Action]:
        return [Write(self.command.path(path)) for path in paths]


def git_actions(command: Command, checkouts: Checkouts) -> Iterator[Action]:
    arguments = GIT.parse(command.args)
    if not arguments.operands:
        return
    subcommand, *args = arguments.operands
    command = command.inside(*arguments.values("-C"))
    settings = git_config.passing_settings(arguments, command.env)
    yield from (configures_git(key) for key, value in settings if git_config.is_risky(key, value))
    if arguments.has("--exec-path"):
        yield configures_git("--exec-path")
    if not is_known(subcommand):
        yield unclear("git's subcommand is not known yet")
        return

    named = [command.env.get("GIT_DIR"), *arguments.values("--git-dir")]
    repositories = [command.path(folder).removesuffix(".git") for folder in named if folder]
    trees = [command.env.get("GIT_WORK_TREE"), *arguments.values("--work-tree")]
    folders = repositories or [command.cwd]
    call = _Call(command, args, settings, checkouts, checkouts.at(folders[-1]))
    if subcommand in _SHOWS_CONTENTS or (subcommand == "log" and "-p" in args):
        operands = _SHOWING.parse(args).operands
        yield from reads(command, operands[subcommand == "grep" :])
    if subcommand in _SUBCOMMANDS:
        yield from _SUBCOMMANDS[subcommand](call)
    if _changes_repository(subcommand, args):
        yield from call.writes(*folders, *filter(None, trees))


def _changes_repository(subcommand: str, args: Sequence[str]) -> bool:
    if subcommand in _LISTING_VERBS:
        arguments = _LISTING.parse(args)
        verb = arguments.operands[0] if arguments.operands else ""
        return verb not in _LISTING_VERBS[subcommand] and not arguments.keeps("-l --list")
    return subcommand not in _READERS.split() and subcommand not in _CHOOSES_ITS_FOLDER


_PUSH = Usage("-o --push-option --repo --receive-pack --exec --recurse-submodules")


def _push(call: _Call) -> Iterator[Action]:
    arguments = _PUSH.parse(call.args)
    refspecs = arguments.operands[1:] or git_config.push_refspecs(call.settings)
    forces = arguments.has("-f --force --force-with-lease --force-if-includes")
    if forces or any(refspec.startswith("+") for refspec in refspecs):
        yield FORCE_PUSH
    if arguments.has("--all --branches --mirror"):
        yield MoveBranch(EVERY_BRANCH)
    if arguments.has("--receive-pack --exec"):
        yield configures_git("--receive-pack")
    if not all(map(is_known, [*arguments.operands, *(name for name, _ in arguments.options)])):
        yield unclear("a word of this push is not known yet")
    if any(refspec.startswith(":") for refspec in refspecs):
        yield does("git-remote", call.command)
    for refspec in refspecs or ([] if arguments.has("--tags") else ["HEAD"]):
        source, _, destination = refspec.removeprefix("+").rpartition(":")
        # A lone colon pushes every branch that both sides have.
        moves = call.moves(destination or source or EVERY_BRANCH)
        yield from moves or [unclear("the branch being pushed is not named")]


def _restore(call: _Call) -> Iterator[Action]:
    """Restoring a file is ordinary; restoring the whole tree, however it is spelt, is not."""
    arguments = Usage("-s --source -b -B").parse(call.args)
    if arguments.keeps("-S --staged") and not arguments.has("-W --worktree"):
        return
    for word in arguments.operands:
        path = collapsed(call.command.path(word.removesuffix(SOME_NAMES).rstrip("*")))
        if word in (".", ":/", ":/*", ":(top)") or is_within(call.checkouts.workspace, path):
            yield does("git-discard", call.command)


def _edits(call: _Call) -> list[Action]:
    return call.writes(*filter(is_known, Usage().parse(call.args).operands))


def _rm(call: _Call) -> list[Action]:
    return [] if Usage().parse(call.args).keeps("--cached") else [*_restore(call), *_edits(call)]


def _subtree(call: _Call) -> Iterator[Action]:
    match Usage("-P --prefix -m --message -b --branch").parse(call.args).operands:
        case ("push", _, refspec):
            yield from call.moves(refspec.removeprefix("+").rpartition(":")[2])


_FETCH = Usage("--depth --deepen -j --jobs -s --strategy -X --strategy-option --filter --refmap")


def _fetch(call: _Call) -> Iterator[Action]:
    arguments = _FETCH.parse(call.args)
    for refspec in (*arguments.operands[1:], *arguments.values("--refmap")):
        if destination := refspec.partition(":")[2]:
            yield MoveBranch(destination)


def _merge(call: _Call) -> Iterator[Action]:
    if "--abort" not in call.args and "--quit" not in call.args:
        yield from map(MergeInto, call.checkout.named("HEAD"))


def _pull(call: _Call) -> Iterator[Action]:
    yield from _merge(call)
    yield from _fetch(call)


def _rebase(call: _Call) -> Iterator[Action]:
    arguments = Usage("--onto -x --exec -s --strategy -X --strategy-option -C").parse(call.args)
    for branch in arguments.operands[0 if arguments.has("--root") else 1 :]:
        call.checkout.switch(branch)
    yield from _merge(call)


def _add_commits(call: _Call) -> Iterator[Action]:
    if "--abort" not in call.args:
        yield from call.moves("HEAD")


_COMMIT = Usage("-m -F -c -C -t --message --file --author --date --trailer", switches="-u -S")
_SKIPS_HOOKS = re.compile(r"(HUSKY|LEFTHOOK)=(0|false)|(SKIP|HUSKY_SKIP_HOOKS|LEFTHOOK_EXCLUDE)=.+")


def _commit(call: _Call) -> Iterator[Action]:
    yield from call.moves("HEAD")
    settings = (f"{name}={value}" for name, value in call.command.env.items())
    if _COMMIT.parse(call.args).has("-n --no-verify") or any(map(_SKIPS_HOOKS.fullmatch, settings)):
        yield does("hook-bypass", call.command)


def _reset(call: _Call) -> Iterator[Action]:
    arguments = Usage().parse(call.args)
    if len(arguments.operands) == 1 and arguments.before_dashes not in ((), ("HEAD",)):
        yield from call.moves("HEAD")


def _rewrite_history(call: _Call) -> Iterator[Action]:
    yield from call.moves("HEAD", *(word for word in call.args if word.isalnum()))
    if "--all" in call.args:
        yield MoveBranch(EVERY_BRANCH)


def _branch(call: _Call) -> Iterator[Action]:
    arguments = Usage(f"-u --set-upstream-to {_LISTING.valued}").parse(call.args)
    names = arguments.operands
    if arguments.has("-d -D --delete"):
        yield from [] if arguments.keeps("-r --remotes") else call.moves(*names)
    elif arguments.has("-m -M --move"):
        yield from call.moves(*names, *(["HEAD"] if len(names) == 1 else []))
    elif arguments.has("-c -C --copy"):
        yield from call.moves(*names[-1:])
    elif arguments.has("-f --force"):
        yield from call.moves(*names[:1])


_RESETS_BRANCH = "-B -C --force-create"
_NAMES_BRANCH = f"-b -c --create --orphan {_RESETS_BRANCH}"
_SWITCH = Usage(f"{_NAMES_BRANCH} --conflict --reason", switches="--force")


def _switch(call: _Call, *, takes_paths: bool = False) -> Iterator[Action]:
    arguments = _SWITCH.parse(call.args)
    yield from call.moves(*arguments.values(_RESETS_BRANCH))
    if created := arguments.values(_NAMES_BRANCH):
        call.checkout.switch(created[-1])
    elif arguments.has("-d --detach"):
        call.checkout.switch("")
    elif len(arguments.operands) == 1 and (arguments.before_dashes or not takes_paths):
        ref = arguments.operands[0]
        branch = ref.partition("/")[2] if arguments.has("-t --track") else ref
        call.checkout.switch(branch, may_be_path=takes_paths and ref != "-")


def _update_ref(call: _Call) -> Iterator[Action]:
    arguments = Usage("-m").parse(call.args)
    yield from call.moves(*([UNKNOWN] if arguments.has("--stdin") else arguments.operands[:1]))


def _symbolic_ref(call: _Call) -> Iterator[Action]:
    match Usage("-m").parse(call.args).operands:
        case ("HEAD", target):  # Unlike a checkout, it stages this tree as a change to the target.
            yield from call.moves(target)
            call.checkout.switch(target)
        case ("HEAD",) if Usage().parse(call.args).has("-d --delete"):
            yield configures_git("HEAD")
        case (name, target):  # From now on, moving the one moves the other.
            yield from call.moves(name, target)


def _worktree(call: _Call) -> Iterator[Action]:
    arguments = _SWITCH.parse(call.args)
    match arguments.operands:
        case ("add", folder, *start):
            yield from call.moves(*arguments.values(_RESETS_BRANCH))
            yield from call.writes(folder)
            branches = [] if arguments.has("-d --detach") else start
            call.checkouts.add(
                call.command.path(folder), *arguments.values(_NAMES_BRANCH) or branches
            )
        case ("remove" | "move", *folders):
            yield from (Remove(call.command.path(folder)) for folder in folders)


_CREATE = Usage(
    "-b -o -c -j -u --branch --origin --config --jobs --depth --filter --reference --template"
    " --initial-branch --separate-git-dir --upload-pack --shallow-since --object-format"
)


def _init(call: _Call, *, sources: int = 0) -> Iterator[Action]:
    arguments = _CREATE.parse(call.args)
    folders = arguments.operands[sources:] or ["repository" if sources else "."]
    yield from call.writes(*folders, *arguments.values("--separate-git-dir"))
    if any(arguments.values("--template")):
        yield configures_git("init.templateDir")
    for setting in arguments.values("-c --config"):
        key, _, value = setting.partition("=")
        if git_config.is_risky(key, value):
            yield configures_git(key)


def _remote(call: _Call) -> Iterator[Action]:
    arguments = Usage().parse(call.args)
    if arguments.operands[:1] == ("set-url",) or arguments.has("--mirror"):
        yield configures_git("remote.*.url")


def _writing(options: str) -> Callable[[_Call], list[Action]]:
    return lambda call: call.writes(*Usage(options).parse(call.args).values(options))


_SUBCOMMANDS: dict[str, Callable[[_Call], Iterable[Action]]] = {
    **dict.fromkeys(("push", "send-pack"), _push),
    **dict.fromkeys(("cherry-pick", "revert", "am"), _add_commits),
    **dict.fromkeys(("diff", "log", "show"), _writing("--output")),
    "apply": _writing("--directory"),
    "archive": _writing("-o --output"),
    "branch": _branch,
    "bundle": lambda call: call.writes(*call.args[1:2] if "create" in call.args else ()),
    "checkout": lambda call: [*_switch(call, takes_paths=True), *_restore(call)],
    "checkout-index": _writing("--prefix"),
    "clone": lambda call: _init(call, sources=1),
    "commit": _commit,
    "config": lambda call: git_config.config_actions(call.command, call.args),
    "fetch": _fetch,
    "filter-branch": _rewrite_history,
    "filter-repo": lambda call: call.moves(EVERY_BRANCH),
    "format-patch": _writing("-o --output-directory"),
    "init": _init,
    "merge": _merge,
    "pull": _pull,
    "rebase": _rebase,
    "remote": _remote,
    "reset": _reset,
    "restore": _restore,
    "rm": _rm,
    "mv": _edits,
    "subtree": _subtree,
    "switch": _switch,
    "symbolic-ref": _symbolic_ref,
    "update-ref": _update_ref,
    "worktree": _worktree,
}
