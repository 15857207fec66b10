"""Codex: the unmodified CLI in its TUI."""

from collections.abc import Mapping

from controllers.host.sandbox.allowance import Allowance
from controllers.seats.drivers import (
    codex_config,
    codex_home,
    codex_hooks,
    codex_rollout,
    codex_screen,
)
from controllers.seats.drivers.codex_config import CONFIG, KEY_VARIABLE
from controllers.seats.drivers.protocol import Conversation, LaunchPlan, LaunchRequest, SignIn
from controllers.seats.drivers.reach import network_for
from controllers.seats.holder.client import Terminal
from state.home import write_private

# Its API with a key, its API with a login, and where it renews a login.
_VENDOR_HOSTS = ("api.openai.com", "chatgpt.com", "auth.openai.com")
NEWS_HOST = "raw.githubusercontent.com"


class Codex:
    converses = True
    proves_at_start = False
    tested_version = "0.177.4"
    compact_command = "/compact"
    activity = staticmethod(codex_screen.activity)
    key_for = staticmethod(codex_screen.key_for)
    hear = staticmethod(codex_hooks.hear)
    context_used = staticmethod(codex_rollout.context_used)
    can_resume = staticmethod(codex_rollout.can_resume)

    def plan(self, request: LaunchRequest) -> LaunchPlan:
        assert request.sign_in
        account = request.sign_in.spec
        argv = (
            account.binary or "codex",
            *(("resume", request.session) if request.resume else ()),
            # Otherwise it starts a server and an updater that outlive it.
            "--no-daemon",
            # A setting that this version does not know may be one that the gate relies on.
            "--strict-config",
            # These two keep every call gated, and a flag outranks any file.
            *("--enable", "hooks"),
            *("--disable", "unified_exec_tty"),
            # A resumed conversation would otherwise keep the model that it began with.
            *(("--model", request.seat.model) if request.seat.model else ()),
        )
        env = {**request.env, "CODEX_HOME": str(request.cli_folder)}
        files = {CONFIG: codex_config.as_toml(codex_config.of_seat(request))}
        return LaunchPlan(
            argv, env, files, KEY_VARIABLE if account.has_key else None, _needs(request)
        )

    def prepare(self, request: LaunchRequest, env: Mapping[str, str]) -> None:
        assert request.sign_in
        codex_home.refuse_foreign_files(request.sign_in.folder, request.cli_folder)
        config = codex_home.preferences(request.sign_in) | codex_config.of_seat(request)
        write_private(request.cli_folder / CONFIG, codex_config.as_toml(config))
        codex_home.link_login(request.sign_in, request.cli_folder)

    def consent(self, reason: str) -> str:
        return codex_hooks.CONSENT

    def pasteable(self, text: str) -> str:
        return text

    def limit(self, terminal: Terminal, conversation: Conversation, now: float) -> float | None:
        # The screen gives the reset too, but only to the minute and in no stated time zone.
        return codex_rollout.limit(conversation, now)

    def version(self, sign_in: SignIn) -> LaunchPlan:
        return _of_account(sign_in, "--version")

    def login(self, sign_in: SignIn) -> LaunchPlan:
        codex_home.detach_login(sign_in)
        return _of_account(sign_in, "login")

    def probe(self, sign_in: SignIn) -> LaunchPlan:
        codex_home.share_new_login(sign_in)
        return _of_account(sign_in, "login", "status")


def _of_account(sign_in: SignIn, *arguments: str) -> LaunchPlan:
    argv = sign_in.spec.binary or "codex", *arguments
    return LaunchPlan(argv, {"CODEX_HOME": str(sign_in.folder)}, {})


def _needs(request: LaunchRequest) -> Allowance:
    assert request.sign_in
    account = request.sign_in.spec
    network = network_for(account.base_url, _VENDOR_HOSTS)
    # It reads its settings again while it runs, so a seat must not be able to change them.
    needs = Allowance(network=network).plus("read", request.cli_folder / CONFIG)
    login = codex_home.login_folder(request.sign_in)
    return needs if account.has_key else needs.plus("write", login)
