"""The holder's loop. It sleeps until a client, the terminal, a child or a deadline needs it."""

import select
import signal
import socket
import time
from contextlib import suppress

from controllers.seats.holder import protocol
from controllers.seats.holder.agent import Agent
from controllers.seats.holder.connection import Connection
from controllers.seats.holder.protocol import HolderError, Picture, Size
from controllers.seats.holder.viewers import Viewers

MAX_CONNECTIONS = 64

_Selectable = socket.socket | Connection | Agent


class Server:
    def __init__(self, listener: socket.socket, token: str) -> None:
        listener.setblocking(False)
        self._listener = listener
        self._token = token
        self._connections: list[Connection] = []
        self._agent: Agent | None = None
        self._viewers = Viewers()
        self._attached = False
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
                if connection in readable:
                    self._serve_requests(connection)
            if self._listener in readable:
                self._accept()
            if readable:
                self._viewers.fall_behind()
            self._serve_viewers()

    def _wait(self) -> tuple[list[_Selectable], list[_Selectable]]:
        self._connections = [each for each in self._connections if each.is_open]
        readers: list[_Selectable] = [self._listener, self._child_exits, *self._connections]
        writers: list[_Selectable] = [each for each in self._connections if each.has_unsent]
        now, agent = time.monotonic(), self._agent
        deadlines = [self._viewers.next_picture_at, agent.next_change_at if agent else None]
        if agent and agent.is_on_terminal:
            if self._viewers or now >= agent.next_read_at:
                readers.append(agent)
            else:
                deadlines.append(agent.next_read_at)
            if agent.has_unsent:
                writers.append(agent)
        timeout_seconds = min(
            (max(at - now, 0) for at in deadlines if at is not None), default=None
        )
        # Plain select, because poll does not work for terminals on macOS.
        readable, writable, _ = select.select(readers, writers, [], timeout_seconds)
        return readable, writable

    def _serve_requests(self, connection: Connection) -> None:
        for payload in connection.read():
            if connection in self._viewers:
                self._answer(payload, connection)  # A viewer is sent nothing but pictures.
            elif connection.has_unsent:  # Asking on without reading would let answers pile up.
                connection.close()
                return
            else:
                connection.send(self._answer(payload, connection))

    def _serve_viewers(self) -> None:
        self._viewers.forget_departed()
        if self._viewers.any_may_type != self._attached:
            self._attached = not self._attached
            self._wake_watchers()
        if self._agent:
            self._agent.resize(self._viewers.size)
        self._viewers.show(self._picture)

    def _picture(self) -> Picture | None:
        if self._agent and self._agent.is_running:
            with suppress(Exception):  # No picture is worth the agent, which would die with us.
                return self._agent.picture()
        return None

    def _accept(self) -> None:
        with suppress(OSError):  # The client has given up already.
            self._connections.append(Connection(self._listener.accept()[0]))
        if len(self._connections) > MAX_CONNECTIONS:
            # The oldest makes room, watchers and viewers last. Stalled clients then need no timer.
            oldest = min(self._connections[:-1], key=lambda it: it.watching or it in self._viewers)
            self._connections.remove(oldest)
            oldest.close()

    def _answer(self, payload: bytes, connection: Connection) -> bytes:
        try:
            request, version = protocol.decode_request(payload, self._token)
            return protocol.encode_result(self._perform(request, connection), version)
        except Exception as error:  # No request is worth the agent, which would die with us.
            return protocol.encode_refusal(str(error))

    def _perform(self, request: protocol.Request, connection: Connection) -> protocol.Result:
        match request:
            case protocol.Observe():
                return self._agent.terminal(attached=self._attached) if self._agent else None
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
            case protocol.Attach(rows, columns, read_only):
                self._viewers.admit(connection, Size(int(rows), int(columns)), read_only)
            case protocol.Resize(rows, columns):
                self._viewers.resize(connection, Size(int(rows), int(columns)))
            case protocol.Type(keys_hex):
                if self._agent and self._agent.is_running and self._viewers.may_type(connection):
                    self._agent.type(bytes.fromhex(keys_hex))
            case protocol.Quit():
                self._require_vacant()
                self._quitting = True
        return None

    def _launch(self, launch: protocol.Launch) -> Agent:
        if self._quitting:
            raise HolderError("the holder is quitting")
        if self._agent is None or self._agent.launch_id != launch.launch_id:
            self._require_vacant()
            self._agent = Agent(launch, self._viewers.size, on_change=self._wake_watchers)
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
