"""One adapter for each agent CLI, named after its agent. The conformance suite runs them all.

account(yard, model)        the Account's fields, besides `agent` and `binary`
repository_config(script)   files by which a repository would drop the gate and run this script
shell(command)              the script steps, each a reply of the model server
write(path, text)
mcp(server, name, **arguments)
usage_limit(resets_at)
"""

import importlib
import pkgutil

from tests.support.agent_clis import binary
from tests.support.tools import require_sandbox
from tests.support.yard import spec

AGENTS = [module.name for module in pkgutil.iter_modules(__path__)]
ACCOUNT = "scripted"
SEAT = "seat/crew-dev-1"


def adapter(agent):
    return importlib.import_module(f"{__name__}.{agent}")


def staff(yard, remote, agent, account, policy=None, housekeeping=None, **occupant):
    """Start the daemon, with the demo's shop and one seat, by default in one conversation."""
    require_sandbox()
    checks = [{"name": "tests", "run": "python -m unittest -q"}]
    seats = [{"name": "dev", "agent": agent, "account": ACCOUNT, **occupant}]
    yard.run("up")
    yard.apply(
        spec("Host", "local", housekeeping=housekeeping or {"freshForEachItem": False}),
        spec("Repo", "shop", url=str(remote.url), checks=checks, land={"approval": "auto"}),
        spec("Account", ACCOUNT, agent=agent, **{"binary": str(binary(agent))} | account),
        yard.policy(**policy or {}),
        spec("Crew", "crew", repos=["shop"], policy="rules", seats=seats),
    )
