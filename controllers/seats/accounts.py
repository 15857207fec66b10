"""Finds out whether each account can be used, without ever reading its login."""

import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from controllers.base import KindController
from controllers.host import spawn
from controllers.host.jobs import Failed, Run
from controllers.host.spawn import Command
from controllers.seats.drivers import VENDORS
from controllers.seats.drivers.protocol import LaunchPlan, SignIn
from schemas.account import TESTED, Account
from schemas.backoff import failed_again
from schemas.controller import Again, Transient
from schemas.objects import Report
from schemas.records import Hold, Job
from state import holds, objects, redact
from state.records import Txn
from state.secrets import Vault

PROBE_TIMEOUT_SECONDS = 60


class Accounts(KindController[Account]):
    name = "accounts"
    watches = Account

    def tick(self, account: Account) -> Again | None:
        if account.deleting and objects.remove_once_unused(self.store, account):
            return None
        obstacle = self._missing(account)
        if account.deleting:
            return None
        if account.holds("Ready") and not obstacle:
            self._check_version(account)
            return None
        backoff = account.status.backoff
        # What was missing may have been put right, and then there is no cause to wait.
        waits = backoff and (obstacle or backoff.cause in ("SignedOut", "ProbeFailed"))
        if backoff and waits and (wait := backoff.remaining(account.revision, self.context.now())):
            return Again(wait)
        if obstacle:
            self.store.write(_judge, account, obstacle)
        elif account.spec.has_key:
            self.store.write(_judge, account, Report("Ready", "HasKey"))
        else:
            self._probe(account)
        return None

    def _missing(self, account: Account) -> Report | None:
        program = account.spec.binary or account.spec.agent
        if not self._program(account):
            fix = f"install it, or set `binary` in {account.ref}"
            return Report("Stalled", "NotInstalled", f"{program} was not found; {fix}")
        try:
            if account.spec.has_key:
                api_key(self.context.vault, account)
        except Transient as missing:
            return Report("Stalled", "NoKey", str(missing))
        return None

    def _program(self, account: Account) -> str | None:
        search_path = self.context.operator.variables["PATH"]
        return shutil.which(account.spec.binary or account.spec.agent, path=search_path)

    def _run(self, account: Account, what: Callable[[SignIn], LaunchPlan], run: Run) -> spawn.Exit:
        sign_in, operator = SignIn.of(self.context.home, account), self.context.operator
        sign_in.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        plan = what(sign_in)
        env = {**operator.variables, "HOME": str(operator.home), **plan.env}
        command = Command(plan.argv, sign_in.folder, env)
        return spawn.run(command, PROBE_TIMEOUT_SECONDS, on_start=run.on_start)

    def _check_version(self, account: Account) -> None:
        """Asked again only when the CLI's file changes. The answer stops nothing."""
        vendor, program = VENDORS[account.spec.agent], Path(str(self._program(account))).resolve()
        if account.status.versioned == (file := f"{program} {program.stat().st_mtime_ns}"):
            return
        job = self.context.jobs.ensure(
            f"version/{account.name}", lambda run: self._run(account, vendor.version, run).output
        )
        if not job.finished:
            return
        version = found[0] if (found := re.search(r"\d+\.\d+\.\d+", job.output)) else "unknown"
        is_tested = version == vendor.tested_version
        reason = "TestedVersion" if is_tested else "UntestedVersion"
        message = f"its version is {version}; yard is tested with {vendor.tested_version}"
        objects.amend(
            self.store,
            account,
            lambda it, now: it.with_status(versioned=file).with_condition(
                TESTED, is_tested, reason, message, now
            ),
        )
        self.context.jobs.forget(job.id)

    def _probe(self, account: Account) -> None:
        def ask(run: Run) -> str:
            if self._run(account, VENDORS[account.spec.agent].probe, run).code:
                raise Failed(
                    f"{account.ref} is signed out; run `yard account login {account.name}`"
                )
            return ""

        job = self.context.jobs.ensure(probe_id(account), ask, account.revision)
        if job.inputs != account.revision:
            self.context.jobs.discard(job)
        elif job.state == "passed":
            self.store.write(_judge, account, Report("Ready", "SignedIn"))
        elif job.finished:
            reason = "SignedOut" if job.state == "failed" else "ProbeFailed"
            self.store.write(_judge, account, Report("Stalled", reason, job.output))


def api_key(vault: Vault, account: Account) -> str:
    """From here on the key is redacted, whatever its shape. Raises Transient."""
    if account.spec.api_key:
        return vault.get(account.spec.api_key.secret).reveal().strip()
    path, key = Path(str(account.spec.api_key_file)), ""
    with suppress(OSError, ValueError):
        key = path.read_text(encoding="utf-8-sig").strip() if path.is_file() else ""
    if not key:
        raise Transient(f"{path} is missing or empty; put the API key in it")
    redact.add_known(key)
    return key


def probe_id(account: Account) -> str:
    return f"probe/{account.name}"


def recheck(txn: Txn, account: Account) -> None:
    """Forget what was known, as after a login."""
    txn.delete(Job, probe_id(account))
    report = Report("Reconciling", "Checking", certain=False)
    objects.edit(
        txn, account, lambda it, now: it.with_status(backoff=None).with_report(report, now)
    )


def _judge(txn: Txn, account: Account, report: Report) -> None:
    txn.delete(Job, probe_id(account))
    backoff, placed = None, []
    if report.health != "Ready":
        backoff = failed_again(account.status.backoff, account.revision, report.reason, txn.now)
        placed = [
            Hold(subject=account.ref, by=account.ref, reason=report.reason, message=report.message)
        ]
    holds.publish(txn, account.ref, placed)
    objects.edit(
        txn, account, lambda it, now: it.with_status(backoff=backoff).with_report(report, now)
    )
