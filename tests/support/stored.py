"""Putting specs straight into a store, for tests that need no daemon."""

from reconciler.specs import load, plan
from reconciler.specs.ownership import Claimant
from tests.support.yard import as_yaml


def read(text, folder="/"):
    return load.from_files([{"name": "specs.yaml", "folder": str(folder), "text": text}])


def apply(store, *specs):
    def write(txn):
        planned = plan.plan_apply(txn, read(as_yaml(*specs)), Claimant())
        plan.carry_out(txn, planned, "test")
        return planned.edits

    return store.write(write)


def get(store, type, key):
    with store.read() as db:
        return db.get(type, key)
