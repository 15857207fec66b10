"""Starts a proxy outside a sandbox, and then becomes the sandbox: `launcher.py SOCKET COMMAND...`.

The proxy is a process of its own and not part of the daemon, so that an agent's call to its model
outlives a restart. This is on every launch's path, so until it forks it imports only built-ins.
"""

import _socket
import posix
import sys


def main(meeting_place: str, *command: str) -> None:
    env, sandbox = dict(posix.environ), posix.getpid()
    orders = env.pop(b"YARD_PROXY")
    sys.path.insert(0, __file__.rsplit("/", 4)[0])
    if sys.platform == "darwin":
        # There is no namespace, so the proxy listens here and the profile is told where.
        from controllers.host.sandbox import doorway

        door = doorway.listen(0)
    else:
        posix.mkdir(meeting_place.rpartition("/")[0], 0o755)
        door = _socket.socket(_socket.AF_UNIX)
        door.bind(meeting_place)
        door.listen(1)
        posix.chmod(meeting_place, 0o666)
    if not posix.fork():
        from controllers.host.sandbox import proxy

        proxy.serve(door.detach(), sandbox, orders)
    elif sys.platform == "darwin":
        port, terminal = door.getsockname()[1], posix.ttyname(0) if posix.isatty(0) else "/dev/null"
        # Only the sandbox's own arguments are filled in, and never the program's.
        own = command.index("--")
        filled = [
            it.replace("@PROXY_PORT@", str(port)).replace("@TTY@", terminal) for it in command[:own]
        ]
        filled += command[own:]
        del posix.environ[b"YARD_PROXY"]
        doorway.become(filled, port)
    else:
        posix.execve(command[0], command, env)


if __name__ == "__main__":
    main(*sys.argv[1:])
