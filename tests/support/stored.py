"""Putting specs straight into a store, for tests that need no daemon."""

from reconciler.specs import load, plan
from tests.support.yard import as_yaml


def read(text, folder="/"):
    return load.from_files([{"name": "specs.yaml", "folder": str(folder), "text": text}])


def apply(store, *specs):
    def write(txn):
        edits = plan.plan_apply(txn, read(as_yaml(*specs)))
        plan.carry_out(txn, edits, "test")
        return edits

    return store.write(write)


def get(store, type, key):
    with store.read() as db:
        return db.get(type, key)
