"""The loop of `yard attach`: a person's keys go to a holder, and its pictures come back."""

import select
from contextlib import suppress
from socket import socket

from controllers.seats.holder import protocol
from controllers.seats.holder.client import Holder, HolderError, Link
from controllers.seats.holder.protocol import Picture
from reconciler.cli.console import Console

DETACH_KEY = b"\x1d"
RECONNECT_SECONDS = 0.25


class Viewer:
    def __init__(self, ref: str, holder: Holder, read_only: bool) -> None:
        self._ref = ref
        self._holder = holder
        self._read_only = read_only
        self._console = Console()
        self._has_connected = False
        self._detaching = False

    def run(self) -> None:
        """Return at the detach key. Only a first connection that fails is an error."""
        with self._console.taken_over():
            while not self._detaching:
                try:
                    with self._holder.attach(self._console.size(), self._read_only) as link:
                        self._has_connected = True
                        self._relay(link)
                except HolderError:
                    if not self._has_connected:
                        raise
                    self._wait_a_moment()

    def _relay(self, link: Link) -> None:
        console = self._console
        while not self._detaching:
            sources: list[Link | Console | socket] = [link, console, console.resizes]
            ready = select.select(sources, [], [])[0]
            if link in ready:
                self._draw(link.receive_picture())
            if console.resizes in ready:
                link.send(protocol.Resize(*console.notice_resize()))
            if console in ready and (keys := self._read_keys()):
                link.send(protocol.Type(keys.hex()))

    def _wait_a_moment(self) -> None:
        """Keys typed meanwhile are dropped: they were not meant for the next agent."""
        self._draw(None)
        if not self._detaching and select.select([self._console], [], [], RECONNECT_SECONDS)[0]:
            self._read_keys()

    def _read_keys(self) -> bytes:
        typed = b""
        with suppress(OSError):  # A terminal that has closed: EIO on Linux, empty on macOS.
            typed = self._console.read()
        keys, detach, _ = typed.partition(DETACH_KEY)
        self._detaching = bool(detach) or not typed
        return keys

    def _draw(self, picture: Picture | None) -> None:
        state = "waiting for an agent" if not picture else "read-only" if self._read_only else ""
        hint = " | ".join(filter(None, ("Ctrl-] detaches", self._ref, state)))
        self._console.draw(picture, hint, takes_input=not self._read_only)
