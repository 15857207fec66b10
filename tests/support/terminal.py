"""A program on a real terminal, with the test in the person's chair."""

import os
import select
import signal
import time
from contextlib import suppress

from controllers.seats.holder.ghostty_emulator import GhosttyEmulator
from controllers.seats.holder.protocol import Launch, Size
from controllers.seats.holder.pyte_emulator import PyteEmulator
from controllers.seats.holder.screen import Screen
from controllers.seats.holder.spawn import spawn

EMULATORS = (PyteEmulator, GhosttyEmulator)
PATIENCE_SECONDS = 90


class OnTerminal:
    def __init__(self, argv, env, cwd, size):
        self.size = size
        self.chunks = []
        self.screen = Screen(GhosttyEmulator(size), on_title=lambda title: None)
        self.process = spawn(Launch("test", [*map(str, argv)], env, str(cwd)), size)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.isalive():
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.until(lambda: not self.process.isalive())
        self.process.close()

    @property
    def output(self):
        return b"".join(self.chunks)

    def type(self, keys):
        os.write(self.process.fd, keys.encode())

    def resize(self, rows, columns):
        self.screen.resize(Size(rows, columns))
        self.process.setwinsize(rows, columns)

    def until(self, probe):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not probe():
            assert time.monotonic() < deadline, "\n".join(self.screen.lines())
            self._read(timeout_seconds=0.05)

    def until_shown(self, text):
        self.until(lambda: text in "\n".join(self.screen.lines()))

    def exit_code(self):
        self.until(lambda: not self.process.isalive())
        while self._read(timeout_seconds=0):
            pass
        return os.waitstatus_to_exitcode(self.process.status)

    def _read(self, timeout_seconds):
        with suppress(OSError):  # The program has left the terminal.
            if select.select([self.process.fd], [], [], timeout_seconds)[0]:
                self.chunks.append(os.read(self.process.fd, 4096))
                self.screen.feed(self.chunks[-1])
                return self.chunks[-1]
        return b""
