"""The daemon: the store, the controllers and the two listeners, from start to stop."""

import logging
import os
import resource
import secrets
import shutil
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from controllers.context import Context
from controllers.egress import notices
from controllers.egress.controller import EgressHealth
from controllers.host.git import MINIMUM_VERSION, Git
from controllers.land import push
from controllers.land.controller import Land
from controllers.leases.controller import Leases
from controllers.repos.controller import Repos
from controllers.seats.accounts import Accounts
from controllers.seats.caffeine import Caffeine
from controllers.seats.capacity import Capacity
from controllers.seats.controller import Seats
from controllers.seats.crews import Crews
from controllers.seats.policies import Policies
from controllers.work.controller import WorkItems
from reconciler import lock
from reconciler.api import operator_listener
from reconciler.api.seat_listener import SeatListener
from reconciler.api.service import Service
from reconciler.gitops.controller import Sources
from reconciler.loop import Loop
from schemas.controller import Controller
from schemas.errors import refusal
from state import awake
from state.audit_copy import AuditCopy
from state.home import Home, write_private
from state.outbox import Outbox

LOCK_PATIENCE_SECONDS = 60
OPEN_FILES = 8192

log = logging.getLogger(__name__)


def controllers(context: Context) -> list[Controller]:
    return [
        *(kind(context) for kind in (Capacity, Policies, Accounts, Repos, Crews)),
        Seats(context),
        *([Caffeine(context)] if sys.platform == "darwin" else []),
        WorkItems(context),
        Land(context),
        Sources(context),
        Leases(context),
        EgressHealth(context),
        notices.Notices(context),
        Outbox(
            context.store,
            {push.HANDLER: push.Pusher(context), notices.HANDLER: notices.Sender(context)},
        ),
        AuditCopy(context.store, context.home),
    ]


def serve(home: Home) -> NoReturn:
    """Run until SIGTERM or SIGINT. Seats live on."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    _check_git()
    _raise_file_limit()
    home.create()
    os.chdir(home.root)
    with _sole_writer(home):
        _run(home)
        log.info("yard is down")
        # The lock goes with the process, so that whoever waits for it finds the daemon gone.
        os._exit(0)


def _run(home: Home) -> None:
    with ExitStack() as cleanup:
        write_private(home.name_file, home.host_name())
        context = Context.open(home)
        cleanup.callback(context.store.close)
        context.jobs.recover()
        context.store.write(awake.forgive_downtime)
        shutil.rmtree(home.checkouts, ignore_errors=True)

        listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        endpoint = lock.Endpoint(os.getpid(), listener.getsockname()[1], secrets.token_hex(32))
        seats = SeatListener(home.seat_socket, context, endpoint.port)
        cleanup.callback(seats.close)
        threading.Thread(target=seats.serve, name="seat listener", daemon=True).start()

        loop = Loop(context.store, controllers(context))
        cleanup.callback(loop.stop)
        cleanup.callback(context.jobs.close)
        loop.start()

        cleanup.callback(home.endpoint.unlink, missing_ok=True)
        lock.publish(home, endpoint)
        log.info("yard is up: pid %d, home %s", endpoint.pid, home.root)
        operator_listener.serve(Service(context), listener, endpoint.token)


@contextmanager
def _sole_writer(home: Home) -> Iterator[None]:
    # A command that found the daemon down may have the lock for a moment.
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    while True:
        with lock.try_lock(home) as locked:
            if locked:
                yield
                return
        time.sleep(0.05)
        if (other := lock.published(home)) or time.monotonic() > deadline:
            holder = f"a daemon (pid {other.pid})" if other else "another yard command"
            fix = "use that one, stop it with `yard down`, or set another YARD_HOME"
            raise refusal(f"{holder} is already running for {home.root}", fix)


def _check_git() -> None:
    if not shutil.which("git") or Git.trusted(Path("/")).version() < MINIMUM_VERSION:
        wanted = ".".join(map(str, MINIMUM_VERSION))
        raise refusal(f"yard needs git {wanted} or later on PATH", "install a newer git")


def _raise_file_limit() -> None:
    """macOS starts processes with room for 256 open files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, hard))
