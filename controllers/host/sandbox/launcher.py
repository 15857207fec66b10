"""Starts a proxy outside a sandbox, and then becomes the sandbox: `launcher.py SOCKET COMMAND...`.

The proxy is a process of its own and not part of the daemon, so that an agent's call to its model
outlives a restart. This is on every launch's path, and many never use the network, so it imports
only built-ins until there is a first connection.
"""

import _signal
import _socket
import posix
import select
import sys

MAX_LISTENERS = 250


def main(meeting_place: str, *command: str) -> None:
    orders, sandbox = posix.environ.pop(b"YARD_PROXY"), posix.getpid()
    sys.path.insert(0, __file__.rsplit("/", 4)[0])
    if sys.platform == "darwin":
        # There is no namespace, so the proxy listens here and the profile is told where.
        from controllers.host.sandbox import doorway

        listener = doorway.listen(0)
        if not posix.fork():
            stand_by(sandbox, orders, listener)
        port, terminal = (
            listener.getsockname()[1],
            posix.ttyname(0) if posix.isatty(0) else "/dev/null",
        )
        # Only the sandbox's own arguments are filled in, and never the program's.
        own = command.index("--", command.index("/usr/bin/sandbox-exec"))
        filled = (
            it.replace("@PROXY_PORT@", str(port)).replace("@TTY@", terminal) for it in command[:own]
        )
        doorway.become([*filled, *command[own:]], port)
    else:
        posix.mkdir(meeting_place.rpartition("/")[0], 0o755)
        door = _socket.socket(_socket.AF_UNIX)
        door.bind(meeting_place)
        door.listen(1)
        posix.chmod(meeting_place, 0o666)
        if not posix.fork():
            stand_by(sandbox, orders, door)
        posix.execve(command[0], command, posix.environ)


def stand_by(sandbox: int, orders: bytes, door: _socket.socket) -> None:
    try:
        # It must hold neither the terminal nor a check's output open, nor die of a Ctrl-C there.
        for descriptor in (0, 1, 2):
            posix.dup2(posix.open("/dev/null", posix.O_RDWR), descriptor)
        _signal.signal(_signal.SIGINT, _signal.SIG_IGN)
        posix.chdir("/")
        ended = watch(sandbox)
        listeners = [door.fileno()] if sys.platform == "darwin" else receive_listeners(door, ended)
        if ended not in select.select([ended, *listeners], [], [])[0]:
            from controllers.host.sandbox import proxy

            proxy.serve(listeners, ended, orders)
    finally:
        posix._exit(0)


def receive_listeners(door: _socket.socket, ended: int) -> list[int]:
    """The sockets that `doorway.py` listens on, inside the sandbox's namespace."""
    path = door.getsockname()
    try:
        if door.fileno() not in select.select([door.fileno(), ended], [], [])[0]:
            return []
        inside = _socket.socket(fileno=door._accept()[0])  # type: ignore[attr-defined]
        [(_, _, packed)] = inside.recvmsg(1, _socket.CMSG_SPACE(4 * MAX_LISTENERS))[1]
        return list(memoryview(packed).cast("i"))
    finally:
        door.close()
        posix.unlink(path)
        posix.rmdir(path.rpartition("/")[0])


def watch(pid: int) -> int:
    """A descriptor that becomes readable when the process ends."""
    if sys.platform == "darwin":
        queue = select.kqueue()
        queue.control(
            [select.kevent(pid, select.KQ_FILTER_PROC, select.KQ_EV_ADD, select.KQ_NOTE_EXIT)], 0
        )
        return posix.dup(queue.fileno())
    return posix.pidfd_open(pid)


if __name__ == "__main__":
    main(*sys.argv[1:])
