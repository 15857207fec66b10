"""Claude Code: the unmodified CLI in its TUI."""

import copy
import json
import os
import re
import threading
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from controllers.host.sandbox.allowance import Allowance, Network
from controllers.seats.drivers import claude_hooks
from controllers.seats.drivers.protocol import LaunchPlan, LaunchRequest, SignIn
from controllers.seats.holder.client import Terminal
from controllers.seats.plan import Activity
from state.home import write_private

TOOLS = "Bash,Read,Edit,Write,Glob,Grep"
HOOK_TIMEOUT_SECONDS = 30
MAX_CONFIG_BYTES = 16 * 2**20
_SWITCHES = (
    "DISABLE_AUTOUPDATER",
    "DISABLE_TELEMETRY",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    # Or one item's `cd` decides where the next item's files go.
    "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR",
    # Or `@path` in a prompt, such as in a check's output, reads that file without the gate.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
)
_PROMPT_GLYPH = "\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}"
_IMAGE_SUFFIX = re.compile(r"\.(png|jpe?g|gif|webp)\b", re.IGNORECASE)
# Its API, and where it renews a login.
_VENDOR_HOSTS = ("api.anthropic.com", "platform.claude.com", "console.anthropic.com", "claude.ai")
_SETTINGS_FILES = (".claude.json", ".config.json", "settings.json", "settings.local.json")
_account_config = threading.Lock()


class Claude:
    converses = True
    hear = staticmethod(claude_hooks.hear)
    consent = staticmethod(claude_hooks.consent)

    def plan(self, request: LaunchRequest) -> LaunchPlan:
        assert request.sign_in
        account = request.sign_in.spec
        argv = (
            account.binary or "claude",
            *("--settings", str(request.folder / "settings.json")),
            # A repository's own settings could switch the hooks off. This also stops CLAUDE.md
            # from loading, so it travels in the guidance.
            *("--setting-sources", ""),
            *("--append-system-prompt-file", str(request.folder / "guidance.md")),
            *("--system-prompt-snapshot", "off"),
            "--strict-mcp-config",
            *("--tools", TOOLS),
            # Whatever the hook has not allowed is refused, and nothing ever asks.
            *("--permission-mode", "dontAsk"),
            *(("--model", request.seat.model) if request.seat.model else ()),
            *("--resume" if request.resume else "--session-id", request.session),
        )
        timeout_ms = str(int(request.shell_timeout_seconds * 1000))
        env = {
            **request.env,
            **_account_env(request.sign_in),
            "BASH_DEFAULT_TIMEOUT_MS": timeout_ms,
            "BASH_MAX_TIMEOUT_MS": timeout_ms,
        }
        files = {"settings.json": _settings(request.hook), "guidance.md": request.guidance}
        key_variable = "ANTHROPIC_API_KEY" if account.has_key else None
        return LaunchPlan(argv, env, files, key_variable, _needs(request.sign_in, request.clone))

    def prepare(self, request: LaunchRequest, env: Mapping[str, str]) -> None:
        """Answer the start-up dialogs in advance. No hook fires while one is open."""
        assert request.sign_in
        for own in _private_folders(request.sign_in, request.clone):
            own.mkdir(parents=True, exist_ok=True)
        with _account_config:
            _dismiss_dialogs(request.sign_in.folder, request.clone, env.get("ANTHROPIC_API_KEY"))

    def pasteable(self, text: str) -> str:
        # A line that ends like an image's name makes the CLI drop the whole paste. It removes
        # the joiner again before the model reads the text.
        return _IMAGE_SUFFIX.sub("\\g<0>\N{WORD JOINER}", text)

    def activity(self, terminal: Terminal) -> Activity:
        if terminal.title.startswith(("◐", "◑")):
            return "busy"
        if any(line.startswith(_PROMPT_GLYPH) for line in _boxed(terminal)):
            return "idle" if terminal.bracketed_paste else "starting"
        return "dialog" if terminal.quiet_seconds > 3 and any(terminal.lines) else "starting"

    def login(self, sign_in: SignIn) -> LaunchPlan:
        for name in _SETTINGS_FILES:
            (sign_in.folder / name).unlink(missing_ok=True)
        return _auth(sign_in, "login")

    def probe(self, sign_in: SignIn) -> LaunchPlan:
        return _auth(sign_in, "status")


def _auth(sign_in: SignIn, verb: str) -> LaunchPlan:
    argv = sign_in.spec.binary or "claude", "auth", verb
    return LaunchPlan(argv, _account_env(sign_in), {}, needs=_needs(sign_in, None))


def _needs(sign_in: SignIn, clone: Path | None) -> Allowance:
    """Seats of one account share its login, but not each other's conversations."""
    network = Network(always=tuple(f"{host}:443" for host in _VENDOR_HOSTS))
    if sign_in.spec.base_url:
        url = urlsplit(sign_in.spec.base_url)
        port = url.port or (443 if url.scheme == "https" else 80)
        local = url.hostname in ("127.0.0.1", "localhost")
        network = Network((f"{'localhost' if local else url.hostname}:{port}",), (port,) * local)
    needs = Allowance(network=network, keychain=not sign_in.spec.has_key)
    needs = needs.plus("write", sign_in.folder)
    for own in _private_folders(sign_in, clone) if clone else ():
        needs = needs.plus("hidden", own.parent).plus("write", own)
    return needs


def _private_folders(sign_in: SignIn, clone: Path) -> list[Path]:
    name = re.sub("[^A-Za-z0-9]", "-", str(clone))
    # Past this length the CLI shortens the name, in a way of its own.
    return [sign_in.folder / "projects" / name] if len(name) <= 200 else []


def _account_env(sign_in: SignIn) -> dict[str, str]:
    env = {"CLAUDE_CONFIG_DIR": str(sign_in.folder), **dict.fromkeys(_SWITCHES, "1")}
    return env | ({"ANTHROPIC_BASE_URL": sign_in.spec.base_url} if sign_in.spec.base_url else {})


def _boxed(terminal: Terminal) -> list[str]:
    """Lines just under a rule. The prompt glyph also marks past prompts and a menu's choice."""
    return [line for above, line in pairwise(terminal.lines) if above.startswith("───")]


def _settings(hook: str) -> str:
    def run(command: str, **options: str) -> list[object]:
        step = {"type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS, **options}
        return [{"hooks": [step]}]

    # The CLI takes silence for consent to a read, so only a spoken answer may pass.
    gate = f'answer=$({hook}) && [ -n "$answer" ] && printf %s "$answer" || exit 2'
    # A failing Stop hook would send the model round again, at a price, while the daemon is away.
    notice = run(f"{hook} || true")
    hooks = {
        "PreToolUse": run(gate, onFailure="block"),
        "UserPromptSubmit": run(f"{hook} || exit 2", onFailure="block"),
        **dict.fromkeys(("SessionStart", "Stop", "StopFailure"), notice),
    }
    return json.dumps({"autoContinueAtUsageLimit": False, "hooks": hooks}, indent=2)


def _dismiss_dialogs(account: Path, clone: Path, api_key: str | None) -> None:
    account.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = account / ".claude.json"
    before = _read_config(path)
    config = copy.deepcopy(before)
    config["hasCompletedOnboarding"] = True
    config.setdefault("projects", {}).setdefault(str(clone), {})["hasTrustDialogAccepted"] = True
    if api_key:
        # The CLI remembers an approved key by its last 20 characters.
        config["customApiKeyResponses"] = {"approved": [api_key[-20:]], "rejected": []}
    if config != before:
        write_private(path, json.dumps(config, indent=2))


def _read_config(path: Path) -> dict[str, Any]:
    """A seat can write this file, or put a link to one of the operator's in its place."""
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            config = json.loads(file.read(MAX_CONFIG_BYTES) or b"")
    except (OSError, ValueError, RecursionError):
        return {}
    projects = config.get("projects", {}) if isinstance(config, dict) else None
    is_sound = isinstance(projects, dict) and all(isinstance(it, dict) for it in projects.values())
    return config if is_sound else {}
