"""The holder's loop. It sleeps until a client, the terminal or a child's exit needs it."""

import select
import signal
import socket
import time
from contextlib import suppress

from controllers.seats.holder import protocol
from controllers.seats.holder.agent import Agent
from controllers.seats.holder.connection import Connection
from controllers.seats.holder.protocol import HolderError

MAX_CONNECTIONS = 64

_Selectable = socket.socket | Connection | Agent


class Server:
    def __init__(self, listener: socket.socket, token: str) -> None:
        listener.setblocking(False)
        self._listener = listener
        self._token = token
        self._connections: list[Connection] = []
        self._agent: Agent | None = None
        self._quitting = False
        self._child_exits = _socket_woken_by(signal.SIGCHLD)

    def serve(self) -> None:
        while not self._quitting:
            readable, writable = self._wait()
            if agent := self._agent:
                if agent in readable:
                    agent.read_output()
                if agent in writable:
                    agent.write_input()
                agent.notice_time()
            if self._child_exits in readable:
                self._child_exits.recv(4096)
                if agent:
                    agent.notice_exit()
            for connection in self._connections:
                if connection in writable:
                    connection.flush()
                if connection in readable and (request := connection.read()) is not None:
                    connection.send(self._answer(request, connection))
            self._connections = [each for each in self._connections if each.is_open]
            if self._listener in readable:
                self._accept()

    def _wait(self) -> tuple[list[_Selectable], list[_Selectable]]:
        readers: list[_Selectable] = [self._listener, self._child_exits, *self._connections]
        writers: list[_Selectable] = [each for each in self._connections if each.has_unsent]
        if self._agent and self._agent.is_on_terminal:
            readers.append(self._agent)
            if self._agent.has_unsent:
                writers.append(self._agent)
        due = self._agent.next_change_at if self._agent else None
        timeout_seconds = None if due is None else max(due - time.monotonic(), 0)
        # Plain select, because poll does not work for terminals on macOS.
        readable, writable, _ = select.select(readers, writers, [], timeout_seconds)
        return readable, writable

    def _accept(self) -> None:
        with suppress(OSError):  # The client has given up already.
            self._connections.append(Connection(self._listener.accept()[0]))
        if len(self._connections) > MAX_CONNECTIONS:
            # The oldest makes room, watchers last. Stalled clients then need no timer.
            oldest = min(self._connections[:-1], key=lambda each: each.watching)
            self._connections.remove(oldest)
            oldest.close()

    def _answer(self, payload: bytes, connection: Connection) -> bytes:
        try:
            request = protocol.decode_request(payload, self._token)
            return protocol.encode_result(self._perform(request, connection))
        except Exception as error:  # No request is worth the agent, which would die with us.
            return protocol.encode_refusal(str(error))

    def _perform(self, request: protocol.Request, connection: Connection) -> protocol.Result:
        match request:
            case protocol.Observe():
                return self._agent.terminal(attached=False) if self._agent else None
            case protocol.ReadText():
                return self._agent.text() if self._agent else ""
            case protocol.Launch():
                return self._launch(request).pid
            case protocol.Paste(launch_id, text):
                self._running(launch_id).paste(text)
            case protocol.Press(launch_id, key):
                self._running(launch_id).press(key)
            case protocol.Watch():
                connection.watching = True
            case protocol.Quit():
                self._require_vacant()
                self._quitting = True
        return None

    def _launch(self, launch: protocol.Launch) -> Agent:
        if self._quitting:
            raise HolderError("the holder is quitting")
        if self._agent is None or self._agent.launch_id != launch.launch_id:
            self._require_vacant()
            self._agent = Agent(launch, on_change=self._wake_watchers)
        return self._agent

    def _running(self, launch_id: str) -> Agent:
        if self._agent and self._agent.is_running and self._agent.launch_id == launch_id:
            return self._agent
        raise HolderError(f"launch {launch_id} is not running")

    def _require_vacant(self) -> None:
        if self._agent and self._agent.is_running:
            raise HolderError(f"launch {self._agent.launch_id} is still running")

    def _wake_watchers(self) -> None:
        for connection in self._connections:
            # Wake-ups are all alike, so one that is still waiting to go out is enough.
            if connection.watching and not connection.has_unsent:
                connection.send(protocol.encode_result(None))


def _socket_woken_by(number: signal.Signals) -> socket.socket:
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)
    signal.signal(number, lambda *_: None)  # Only signals with a handler reach the wakeup fd.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})  # The mask was our starter's.
    return receiver
