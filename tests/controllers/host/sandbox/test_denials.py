import re
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from controllers.host.sandbox import denials
from schemas.policy import PolicySpec
from schemas.sandbox import SandboxSpec

HOME = Path("/Users/ada")
PREFIX = "2026-05-01 10:00:00.000 E  kernel[0:1f2] (Sandbox) Sandbox: node (worker)(42) deny(1)"


def advice(*denied):
    return denials.advice("\n".join(f"{PREFIX} {it}" for it in denied), HOME)


@pytest.mark.parametrize(
    ("denied", "spec"),
    [
        ("file-read-data /Users/ada/My SDK, v2", 'sandbox: {readablePaths: ["~/My SDK, v2"]}'),
        ("file-map-executable /opt/x.dylib", 'sandbox: {readablePaths: ["/opt/x.dylib"]}'),
        ("file-write-create /Users/adam/out", 'writablePaths: ["/Users/adam/out"]'),
        ("network-outbound localhost:5432", "sandbox: {loopbackPorts: [5432]}"),
        ("network-outbound remote:*:5432", "sandbox: {loopbackPorts: [5432]}"),
        ("network-outbound remote:*:443", "sandbox: {hosts: [HOST]}"),
        ("network-outbound 192.0.2.1:8443", 'sandbox: {hosts: ["192.0.2.1:8443"]}'),
        ("network-outbound /private/var/run/mDNSResponder", "sandbox: {hosts: [HOST]}"),
    ],
)
def test_a_denial_comes_with_a_valid_policy_line(denied, spec):
    [line] = advice(denied)
    assert denied in line
    assert re.findall("`(.*?)`", line)[0] == spec
    fields = YAML(typ="safe").load(spec)
    SandboxSpec.model_validate(fields.pop("sandbox", {}))
    PolicySpec.model_validate(fields)


@pytest.mark.parametrize(
    "denied",
    [
        "mach-lookup com.example.x",
        "lsopen",
        "file-read-data /dev/ttys1",
        "network-outbound /a.sock",
    ],
)
def test_what_no_spec_allows_is_to_be_reported(denied):
    [line] = advice(denied)
    assert denied in line and "report" in line


def test_repeats_and_noise_are_left_out():
    noise = ("mach-lookup com.apple.diagnosticd", "file-read-data /Users/ada/.CFUserTextEncoding")
    assert len(advice("file-read-data /a", *noise, "file-read-data /a")) == 1
    assert denials.advice("Timestamp  Ty Process[PID:TID]\n", HOME) == []


def test_a_file_name_cannot_drive_the_terminal():
    [line] = advice("file-read-data /a\x1b[2J")
    assert line.isprintable()


@pytest.mark.parametrize(
    ("platform", "log", "expected"),
    [
        ("darwin", "echo", "--last 3s"),
        ("darwin", "false", None),
        ("darwin", "/missing/log", None),
        ("linux", "echo", None),
    ],
)
def test_the_log_is_read_only_where_it_can_be(monkeypatch, platform, log, expected):
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(denials, "_LOG", log)
    shown = denials.recent(2.5)
    assert expected in shown if expected else shown == ""
