"""One driver for each agent. A new agent is a module and a line here."""

from controllers.seats.drivers.claude import Claude
from controllers.seats.drivers.codex import Codex
from controllers.seats.drivers.command import CommandAgent
from controllers.seats.drivers.opencode import OpenCode
from controllers.seats.drivers.protocol import Driver, Vendor

VENDORS: dict[str, Vendor] = {"claude": Claude(), "codex": Codex(), "opencode": OpenCode()}
DRIVERS: dict[str, Driver] = {**VENDORS, "command": CommandAgent()}
