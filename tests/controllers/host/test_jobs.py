import threading
from pathlib import Path

import pytest

from controllers.host import process, spawn
from controllers.host.jobs import Failed, Jobs
from controllers.host.spawn import Command
from schemas.records import Job
from tests.support.stored import get
from tests.support.yard import eventually


def sleep(run):
    spawn.run(
        Command(["sleep", "600"], Path("/"), {"PATH": "/usr/bin:/bin"}), 60, on_start=run.on_start
    )
    return "woke"


def finished(jobs, id, task, **options):
    return eventually(lambda: (job := jobs.ensure(id, task, **options)).finished and job)


@pytest.mark.parametrize(("error", "state"), [(Failed("no"), "failed"), (OSError("no"), "crashed")])
def test_an_answer_is_told_from_a_crash_and_neither_is_asked_for_twice(store, error, state):
    runs = []

    def task(run):
        runs.append(run)
        raise error

    assert finished(Jobs(store), "j", task).state == state
    assert (Jobs(store).ensure("j", task).output, len(runs)) == ("no", 1)


def test_a_pool_runs_only_as_many_as_it_has_slots(store):
    jobs, go = Jobs(store), threading.Event()
    states = [jobs.ensure(id, lambda run: str(go.wait()), pool="p", slots=2).state for id in "abc"]
    assert states == ["running", "running", "queued"]
    go.set()
    assert finished(jobs, "c", lambda run: "ran", pool="p", slots=2).output == "ran"


def test_a_restart_ends_what_was_left_running(store):
    Jobs(store).ensure("j", sleep)
    sleeper = eventually(lambda: (job := get(store, Job, "j")) and job.process)

    Jobs(store).recover()

    assert process.evidence(sleeper) == "absent"


def test_a_cancelled_job_leaves_no_verdict(store):
    jobs = Jobs(store)
    jobs.ensure("j", sleep)
    eventually(lambda: get(store, Job, "j"))
    jobs.cancel("j")
    assert finished(jobs, "j", lambda run: "anew").output == "anew"
