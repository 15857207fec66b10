"""Claude Code: the unmodified CLI in its TUI."""

import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from controllers.host.sandbox.allowance import Allowance
from controllers.host.untrusted import read_untrusted
from controllers.seats.drivers import claude_hooks, claude_screen
from controllers.seats.drivers.protocol import Conversation, LaunchPlan, LaunchRequest, SignIn
from controllers.seats.drivers.reach import network_for
from controllers.seats.holder.client import Terminal
from schemas.seat import McpServer
from state.home import write_private

TOOLS = "Bash,Read,Edit,Write,Glob,Grep"
HOOK_TIMEOUT_SECONDS = 30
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
_STATUS = "status.json"
_IMAGE_SUFFIX = re.compile(r"\.(png|jpe?g|gif|webp)\b", re.IGNORECASE)
# Its API, and where it renews a login.
_VENDOR_HOSTS = ("api.anthropic.com", "platform.claude.com", "console.anthropic.com", "claude.ai")


class Claude:
    converses = True
    proves_at_start = True
    tested_version = "2.1.358"
    compact_command = "/compact"
    activity = staticmethod(claude_screen.activity)
    key_for = staticmethod(claude_screen.key_for)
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
            *("--mcp-config", str(request.folder / "mcp.json"), "--strict-mcp-config"),
            *("--tools", TOOLS),
            # Whatever the hook has not allowed is refused, and nothing ever asks.
            *("--permission-mode", "dontAsk"),
            *(("--model", request.seat.model) if request.seat.model else ()),
            *("--resume" if request.resume else "--session-id", request.session),
        )
        timeout_ms = str(int(request.shell_timeout_seconds * 1000))
        env = {
            **request.env,
            **_account_env(request.sign_in, settings=request.cli_folder),
            # On macOS it would use /tmp, whatever TMPDIR says.
            "CLAUDE_CODE_TMPDIR": request.env["TMPDIR"],
            "BASH_DEFAULT_TIMEOUT_MS": timeout_ms,
            "BASH_MAX_TIMEOUT_MS": timeout_ms,
        }
        files = {
            "settings.json": _settings(request.hook, request.cli_folder / _STATUS),
            "mcp.json": _mcp_config(request.seat.mcp_servers),
            "guidance.md": request.guidance,
        }
        key_variable = "ANTHROPIC_API_KEY" if account.has_key else None
        return LaunchPlan(argv, env, files, key_variable, _needs(request.sign_in))

    def prepare(self, request: LaunchRequest, env: Mapping[str, str]) -> None:
        """Answer the start-up dialogs in advance, since no hook fires while one is open.

        The file is written anew and never read: the seat could have put anything in its place.
        """
        assert request.sign_in
        _login_folder(request.sign_in).mkdir(mode=0o700, parents=True, exist_ok=True)
        config = {
            "hasCompletedOnboarding": True,
            "projects": {str(request.clone): {"hasTrustDialogAccepted": True}},
            # The CLI remembers an approved key by its last 20 characters.
            "customApiKeyResponses": {"approved": [env.get("ANTHROPIC_API_KEY", "")[-20:]]},
        }
        write_private(request.cli_folder / ".claude.json", json.dumps(config))

    def pasteable(self, text: str) -> str:
        # A line that ends like an image's name makes the CLI drop the whole paste. It removes
        # the joiner again before the model reads the text.
        return _IMAGE_SUFFIX.sub("\\g<0>\N{WORD JOINER}", text)

    def limit(self, terminal: Terminal, conversation: Conversation, now: float) -> float | None:
        return claude_screen.limit(terminal, now)

    def context_used(self, conversation: Conversation) -> float | None:
        root = conversation.cli_folder
        try:
            status = json.loads(read_untrusted(root, root / _STATUS, 65536) or b"")
            is_current = status["session_id"] == conversation.session
            return float(status["context_window"]["used_percentage"]) / 100 if is_current else None
        except (ValueError, LookupError, TypeError):
            return None

    def can_resume(self, conversation: Conversation) -> bool:
        return bool(read_untrusted(conversation.cli_folder, Path(conversation.transcript or ""), 1))

    def version(self, sign_in: SignIn) -> LaunchPlan:
        argv = sign_in.spec.binary or "claude", "--version"
        return LaunchPlan(argv, _account_env(sign_in, settings=sign_in.folder), {})

    def login(self, sign_in: SignIn) -> LaunchPlan:
        return _auth(sign_in, "login")

    def probe(self, sign_in: SignIn) -> LaunchPlan:
        return _auth(sign_in, "status")


def _auth(sign_in: SignIn, verb: str) -> LaunchPlan:
    argv = sign_in.spec.binary or "claude", "auth", verb
    return LaunchPlan(argv, _account_env(sign_in, settings=sign_in.folder), {})


def _login_folder(sign_in: SignIn) -> Path:
    """All that seats see of their account. It is a level down because the CLI locks beside it."""
    return sign_in.folder / "login" / "claude"


def _account_env(sign_in: SignIn, settings: Path) -> dict[str, str]:
    # Seats that shared their settings could run code in one another, through shell snapshots.
    env = {
        "CLAUDE_CONFIG_DIR": str(settings),
        "CLAUDE_SECURESTORAGE_CONFIG_DIR": str(_login_folder(sign_in)),
        **dict.fromkeys(_SWITCHES, "1"),
    }
    return env | ({"ANTHROPIC_BASE_URL": sign_in.spec.base_url} if sign_in.spec.base_url else {})


def _needs(sign_in: SignIn) -> Allowance:
    network = network_for(sign_in.spec.base_url, _VENDOR_HOSTS)
    if sign_in.spec.has_key:
        return Allowance(network=network)
    login = _login_folder(sign_in)
    return Allowance(network=network, keychain=True).plus("write", login.parent, login)


def _mcp_config(servers: Mapping[str, McpServer]) -> str:
    entries = {
        name: {"command": it.command[0], "args": it.command[1:], "env": it.env}
        for name, it in servers.items()
    }
    return json.dumps({"mcpServers": entries}, indent=2)


def _settings(hook: str, status: Path) -> str:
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
    # The status line is the only place where it says how full its context is.
    status_line = {"type": "command", "command": f"cat > {shlex.quote(str(status))}"}
    settings = {"autoContinueAtUsageLimit": False, "statusLine": status_line, "hooks": hooks}
    return json.dumps(settings, indent=2)
