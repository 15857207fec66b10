"""A git repository of specs, for a Source to pull."""

from tests.support.remote import Remote
from tests.support.yard import as_yaml, spec


def policies(*names, **fields):
    return as_yaml(*(spec("Policy", name, **fields) for name in names))


class Ops(Remote):
    def __init__(self, yard, files):
        super().__init__(yard.root / "ops")
        self.yard = yard
        self.commit(files)

    def source(self, **fields):
        fields = {"url": str(self.url), "path": "yard", "prune": True, "interval": "1h"} | fields
        return spec("Source", "ops", **fields)

    def pull(self, **fields):
        self.yard.apply(self.source(**fields))
        return self.yard.wait("source/ops")

    def push(self, files, code=0):
        """Commit, and have it pulled at once. Returns what `sync` said."""
        self.commit(files)
        return self.yard.run("sync", code=code).stdout
