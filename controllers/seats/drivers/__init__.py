"""One driver for each agent. A new agent is a module and a line here."""

from controllers.seats.drivers.claude import Claude
from controllers.seats.drivers.codex import NEWS_HOST, Codex
from controllers.seats.drivers.command import CommandAgent
from controllers.seats.drivers.opencode import OpenCode
from controllers.seats.drivers.protocol import Driver, Vendor

VENDORS: dict[str, Vendor] = {"claude": Claude(), "codex": Codex(), "opencode": OpenCode()}
DRIVERS: dict[str, Driver] = {**VENDORS, "command": CommandAgent()}
UNWANTED_AT_START = {("codex", NEWS_HOST)}
"""Hosts that an agent calls when it starts, does not need, and cannot be told to leave alone."""
