"""From a seat's specs to the request that its driver plans a launch from."""

import hashlib
import shlex
import shutil
from pathlib import Path

from controllers.context import Context
from controllers.host.sandbox.confinement import PYTHON
from controllers.seats import brief, guidance
from controllers.seats.clone import Clone
from controllers.seats.drivers.protocol import Driver, LaunchRequest, SignIn
from schemas import durations
from schemas.account import Account
from schemas.policy import PolicySpec
from schemas.repo import Repo
from schemas.seat import Seat
from schemas.secret import Environment, plain

RELAY = Path(__file__).with_name("relay.py")
HOOK = shlex.join([*PYTHON, str(RELAY)])
SEAT_YARD = RELAY.with_name("seat_yard.py")
SCRIPTS = RELAY, SEAT_YARD, RELAY.with_name("slots.py")
YARD_SCRIPT = f'#!/bin/sh\nexec {shlex.join([*PYTHON, str(SEAT_YARD)])} "$@"\n'
SHELL_TIMEOUT_SECONDS = 1800
# The gate reads commands as bash does, and macOS would otherwise give the agent zsh.
_SHELL = shutil.which("bash") or "/bin/bash"


def launch_request(
    context: Context, seat: Seat, repo: Repo, account: Account | None, policy: PolicySpec
) -> LaunchRequest:
    """Everything about a launch but which one it is."""
    clone = Clone.of(context, seat, repo.name, repo.spec)
    advice = (
        brief.standing_orders(seat, repo),
        seat.spec.guidance.strip(),
        brief.skills(seat, str(clone.desk.launch_folder)),
        guidance.of_repository(clone.mirror, repo.tip) if repo.tip else "",
    )
    env = {
        **clone.cell.env,
        "TERM": "xterm-256color",
        "PAGER": "cat",
        "GIT_EDITOR": "true",
        **plain(seat.spec.env),
        "SHELL": _SHELL,
        "YARD_BIN": str(clone.desk.bin),
        "YARD_SEAT": seat.name,
        # Part of the plan, so that a change of Policy restarts the seat at the end of its turn.
        "YARD_POLICY": policy.sha256,
        "YARD_SOCKET": str(context.home.seat_socket),
    }
    key: Environment = {"key": account.spec.api_key} if account and account.spec.api_key else {}
    timeouts = [durations.seconds(check.timeout) for check in repo.spec.checks]
    return LaunchRequest(
        seat=seat.spec,
        sign_in=SignIn.of(context.home, account) if account else None,
        clone=clone.cell.cwd,
        folder=clone.desk.launch_folder,
        cli_folder=clone.desk.cli_folder,
        env=dict(sorted(env.items())),
        hook=HOOK,
        sandboxed=policy.sandbox.enabled,
        secret_versions=tuple(context.vault.versions(variables(seat, repo) | key)),
        guidance="\n\n".join(filter(None, advice)),
        shell_timeout_seconds=max([SHELL_TIMEOUT_SECONDS, *timeouts]),
    )


def variables(seat: Seat, repo: Repo) -> Environment:
    return repo.spec.env | seat.spec.env


def fingerprint(driver: Driver, request: LaunchRequest) -> str:
    """A running agent is restarted, between turns, when this changes."""
    inputs = driver.plan(request), request.secret_versions, brief.skill_files(request.seat)
    return hashlib.sha256(repr(inputs).encode()).hexdigest()
