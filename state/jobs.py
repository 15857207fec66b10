"""Job records. A finished one is kept for a while, so that the same question is not asked twice."""

from schemas.base import rfc3339
from schemas.records import Job
from state.records import Reader, Txn

KEEP_SECONDS = 7 * 24 * 3600


def running(db: Reader) -> list[Job]:
    return db.all(Job, "body ->> '$.state' = 'running'", index="jobs_by_state")


def finish(txn: Txn, job: Job) -> None:
    old = "body ->> '$.state' IN ('passed', 'failed', 'crashed') AND body ->> '$.startedAt' < ?"
    for key in txn.keys(Job, old, rfc3339(txn.now - KEEP_SECONDS), index="jobs_by_state"):
        txn.delete(Job, key)
    txn.put(job)


def forget_failed_checks(txn: Txn, repo: str) -> None:
    """A person who says "try again" may have mended what the checks need."""
    for key in txn.keys(Job, "body ->> '$.state' = 'failed' AND key GLOB ?", f"check/{repo}/*"):
        txn.delete(Job, key)
