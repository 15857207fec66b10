"""Each module here is a benchmark: its `run(peers)` yields rows of the table."""

from importlib import import_module
from pkgutil import iter_modules

NAMES = [module.name for module in iter_modules(__path__)]


def run(name, peers):
    return import_module(f"{__name__}.{name}").run(peers)
