"""Both emulators against @xterm/headless, after every read of a recording made just now."""

import json
import os

import pytest

from controllers.seats.holder.protocol import Size
from controllers.seats.holder.screen import Screen
from tests.support import reference_terminal
from tests.support.agent_clis import binary
from tests.support.model_server import ModelServer, say
from tests.support.terminal import EMULATORS, OnTerminal
from tests.support.tools import require

SIZE = Size(40, 120)
KEY = "dummy0123456789abcdefghij"
LINES = [f"{number}\tcafé 日本語 🚀 " + "wrap " * (number % 7 * 6) for number in range(300)]
ANSWER = "# Birds\n\n- **pelican** 日本語 🚀\n\n```python\nprint(1)\n```\n\n" + "fly " * 70 + "Fin."


@pytest.fixture
def record(tmp_path):
    """Run a program in a scratch home with nothing inherited."""

    def record(*argv, **env):
        base = {"PATH": os.defpath, "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
        base |= {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
        return OnTerminal(argv, base | env, tmp_path, SIZE)

    (tmp_path / "text.py").write_text("\n".join(LINES))
    return record


def assert_no_mismatch(chunks):
    expected = reference_terminal.screens(chunks, SIZE)
    for emulator in EMULATORS:
        screen = Screen(emulator(SIZE), on_title=lambda title: None)
        for number, (chunk, rows) in enumerate(zip(chunks, expected, strict=True)):
            screen.feed(chunk)
            assert screen.lines() == rows, f"{emulator.__name__}, after read {number}"


def test_vim(record):
    with record(require("vim"), "--clean", "-n", "text.py") as vim:
        for keys, shown in [
            ("", "café"),
            ("\x06\x06\x05\x05\x19:echo 'mov' . 'ed'\r", "moved"),
            (":set number\r:vsplit\r5ddOin 日本 serted\x1b:echo 'edit' . 'ed'\r", "edited"),
            (":split\rG", "299 "),
        ]:
            vim.type(keys)
            vim.until_shown(shown)
        vim.type(":qa!\r")
        assert vim.exit_code() == 0
    assert_no_mismatch(vim.chunks)


def test_less(record):
    with record(require("less"), "text.py") as less:
        for keys, shown in [("", "café"), (" jjkkk/^150\r", "155 "), ("G", "END"), ("bg", "\n1 ")]:
            less.type(keys)
            less.until_shown(shown)
        less.type("q")
        assert less.exit_code() == 0
    assert_no_mismatch(less.chunks)


def claude(home, url):
    config = {
        "hasCompletedOnboarding": True,
        "projects": {str(home.resolve()): {"hasTrustDialogAccepted": True}},
        "customApiKeyResponses": {"approved": [KEY[-20:]]},
    }
    (home / ".claude.json").write_text(json.dumps(config))
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CONFIG_DIR": str(home)}
    return [], env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


def codex(home, url):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        f"""model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        features.plugins = false
        model_providers.scripted = {{name = "scripted", base_url = "{url}/v1", env_key = "KEY"}}
        projects."{home.resolve()}".trust_level = "trusted"
        """
    )
    return ["--no-daemon"], {"KEY": KEY}


def opencode(home, url):
    provider = {"models": {"m": {}}, "options": {"baseURL": f"{url}/v1", "apiKey": KEY}}
    config = {
        "model": "anthropic/m",
        "enabled_providers": ["anthropic"],
        "provider": {"anthropic": provider},
    }
    switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "PROJECT_CONFIG")
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
    return ["--pure", "--prompt"], env | {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}


@pytest.mark.parametrize("configure", [claude, codex, opencode])
def test_an_agents_start_and_turn(record, tmp_path, configure):
    with ModelServer([say(ANSWER)]) as model:
        options, env = configure(tmp_path, model.url)
        # The model server refuses to be a proxy, so no other host is reached.
        env |= {"HTTPS_PROXY": model.url, "HTTP_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        with record(binary(configure.__name__), *options, "Tell me of birds.", **env) as agent:
            agent.until_shown("Fin.")
    assert_no_mismatch(agent.chunks)
