"""From a kind of action to a verdict: the defaults, the Policy's decisions, and the reasons."""

from collections.abc import Iterator

from controllers.gate.actions import Finding
from controllers.gate.calls import Authority, Verdict
from schemas.policy import DEFAULTS, FLOOR, Decision, Kind, PolicySpec

ALLOWED = Verdict("allow", "default", "No rule objects.")

_HOW_WORK_LANDS = "yard lands the work: commit on your own branch and end with `RESULT: ok`."
_LEAVE_IT = "Leave that to a person, and mention it in your answer."
_PLAIN_COMMANDS = "Write it as plain commands with literal names and paths."

_REASONS: dict[Kind, tuple[str, str]] = {
    "develop": ("is development work", _LEAVE_IT),
    "install": ("installs dependencies", "Use what is already installed."),
    "network-read": ("reads from the network", "Work from what is in the workspace."),
    "workspace-script": ("runs the workspace's own code", "Run the Repo's checks instead."),
    "forge-propose": ("proposes a change on a forge", _HOW_WORK_LANDS),
    "unknown-program": ("is not a program that the gate knows", "Use the project's usual tools."),
    "unknown-tool": ("is not a tool that the gate knows", "Use the shell or the file tools."),
    "global-install": ("changes software outside the project", "Install into the project."),
    "publish": ("publishes or deploys", _HOW_WORK_LANDS),
    "upload": ("sends data to another machine", "Keep results in the workspace."),
    "forge-change": ("changes something on a forge", _LEAVE_IT),
    "remote-change": ("may change live infrastructure", "Use a read-only command or a dry run."),
    "remote-shell": ("opens a shell, copy or tunnel to another machine", "Work locally."),
    "database-write": ("may change a database", "Use a read-only query, written in the command."),
    "container": ("removes, stops, enters or empowers containers", _LEAVE_IT),
    "system": ("changes this machine", _LEAVE_IT),
    "kill": ("may stop others' processes", "Use `timeout`, or `kill $!` in the same command."),
    "permissions": ("changes ownership or opens up permissions", "Use a narrow mode, as in `u+x`."),
    "inline-code": ("deletes, sends or runs what the gate cannot follow", _PLAIN_COMMANDS),
    "git-discard": ("discards uncommitted work", "Use `git stash`, or restore files by name."),
    "git-history": ("can lose commits for good", "Leave them, or add a new commit."),
    "git-remote": ("changes a remote, or deletes from it", _HOW_WORK_LANDS),
    "hook-bypass": ("skips the repository's hooks", "Fix what they report."),
    "opaque": ("so the gate cannot tell what this would do", _PLAIN_COMMANDS),
    "git-internals": ("changes git's own files, hooks or settings", "Use ordinary git commands."),
    "credential": ("touches credentials", "Use an example file or a dummy value."),
    "privilege": ("runs as another user", "Do without it, inside the workspace."),
    "download-and-run": ("runs code from the network", "Use the project's package manager."),
    "workspace-removal": ("is the whole workspace", "Remove files and folders by name."),
    "waiting": (
        "waits or polls",
        "Run the job in the foreground under `timeout`, or check once and end your turn.",
    ),
    "outside-write": ("is outside your workspace", "Write there, or under $TMPDIR."),
    "disk": ("can destroy a disk's contents", _LEAVE_IT),
    "protected-ref": ("is a protected branch, which this would change", _HOW_WORK_LANDS),
    "force-push": ("can destroy commits", f"Add a new commit instead. {_HOW_WORK_LANDS}"),
    "merge": ("is a merge, which seats do not make", _HOW_WORK_LANDS),
    "yard-control": ("belongs to yard's operator", "Say what you need in your answer."),
}


def ruling(finding: Finding, policy: PolicySpec) -> Verdict:
    kind = finding.kind
    if decision := policy.decisions.get(kind):
        return _verdict(finding, decision, "policy")
    if DEFAULTS[kind] == "allow":
        return ALLOWED
    usual: Authority = "floor" if DEFAULTS[kind] == FLOOR[kind] else "default"
    return _verdict(finding, DEFAULTS[kind], finding.authority or usual)


def overlay_rulings(finding: Finding, policy: PolicySpec) -> Iterator[Verdict]:
    for overlay in policy.overlays:
        if decision := overlay.decisions.get(finding.kind):
            yield _verdict(finding, decision, "overlay")


def _verdict(finding: Finding, decision: Decision, authority: Authority) -> Verdict:
    problem, advice = _REASONS[finding.kind]
    ending = {
        "allow": "The policy allows that.",
        "ask": f"{advice} Otherwise a person must approve it.",
        "deny": advice,
    }[decision]
    subject = finding.subject[:1].upper() + finding.subject[1:]
    return Verdict(decision, finding.kind, f"{subject} {problem}. {ending}", authority)
