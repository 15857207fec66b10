"""The database: one writer thread with group commit, and read-only connections."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, Full, LifoQueue, SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

import apsw

from schemas.errors import refusal
from state.migrate import migrate
from state.records import Reader, Topic, Txn

P = ParamSpec("P")
T = TypeVar("T")
Listener = Callable[[set[Topic]], None]

MAX_GROUP = 256
IDLE_READERS = 4
BUSY_TIMEOUT_MS = 10_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Write:
    operation: Callable[[Txn], Any]
    future: Future[Any]


class Store:
    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self._path = path
        self._writer = _open_for_writing(path)
        self._readers: LifoQueue[apsw.Connection] = LifoQueue(IDLE_READERS)
        self._writes: SimpleQueue[_Write | None] = SimpleQueue()
        self._listeners: list[Listener] = []
        self._thread = threading.Thread(target=self._write_until_closed, name="store", daemon=True)
        self._thread.start()

    @contextmanager
    def read(self) -> Iterator[Reader]:
        """A snapshot. Keep it short: slow work belongs outside."""
        try:
            connection = self._readers.get_nowait()
        except Empty:
            connection = _connect(self._path, apsw.SQLITE_OPEN_READONLY)
            connection.pragma("cache_size", -512)
        try:
            with connection:
                yield Reader(connection)
        finally:
            try:
                self._readers.put_nowait(connection)
            except Full:
                connection.close()

    def write(
        self, operation: Callable[Concatenate[Txn, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `operation` on the writer's thread, and return once it is durable."""
        return self.submit(operation, *args, **kwargs).result()

    def submit(
        self, operation: Callable[Concatenate[Txn, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> Future[T]:
        future: Future[T] = Future()
        self._writes.put(_Write(lambda txn: operation(txn, *args, **kwargs), future))
        return future

    def listen(self, listener: Listener) -> None:
        """`listener` hears what each commit changed. It must not block."""
        self._listeners.append(listener)

    def announce(self, topics: set[Topic]) -> None:
        """Wake whoever depends on these, for a commit or for news from outside the store."""
        for listener in self._listeners:
            try:
                listener(topics)
            except Exception:
                log.exception("a listener failed")

    def close(self) -> None:
        self._writes.put(None)
        self._thread.join()
        with suppress(Empty):
            while True:
                self._readers.get_nowait().close()
        self._writer.close()

    def _write_until_closed(self) -> None:
        while True:
            group = [self._writes.get()]
            while len(group) < MAX_GROUP and not self._writes.empty():
                group.append(self._writes.get())
            self._commit([write for write in group if write])
            if None in group:
                return

    def _commit(self, group: list[_Write]) -> None:
        """One fsync serves the group, and a savepoint keeps each operation's failure its own."""
        done: list[tuple[Future[Any], Any]] = []
        changed: set[Topic] = set()
        try:
            with self._writer:
                for write in group:
                    txn = Txn(self._writer, self.clock())
                    try:
                        with self._writer:
                            result = write.operation(txn)
                    except Exception as error:
                        # A full disk makes SQLite roll back the whole group.
                        if not self._writer.in_transaction:
                            raise
                        write.future.set_exception(error)
                    else:
                        done.append((write.future, result))
                        changed |= txn.changed
        except Exception as error:
            for write in group:
                if not write.future.done():
                    write.future.set_exception(error)
            return
        if changed:
            self.announce(changed)
        for future, result in done:
            future.set_result(result)


def _connect(path: Path, flags: int) -> apsw.Connection:
    connection = apsw.Connection(str(path), flags=flags)
    connection.set_busy_timeout(BUSY_TIMEOUT_MS)
    return connection


def _open_for_writing(path: Path) -> apsw.Connection:
    if not path.exists():
        path.touch(0o600)
    try:
        connection = _connect(path, apsw.SQLITE_OPEN_READWRITE)
        connection.pragma("journal_mode", "wal")
        connection.pragma("synchronous", "full")
        # Without this, macOS leaves a commit in the drive's cache.
        connection.pragma("fullfsync", True)
        migrate(connection)
    except apsw.Error as error:
        fix = "restore it from a backup, or move it away to start anew"
        raise refusal(f"cannot open the store {path}: {error}", fix) from error
    return connection
