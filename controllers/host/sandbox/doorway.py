"""The first thing to run inside a network namespace: `doorway.py SOCKET PORTS PROGRAM...`.

The namespace has a loopback and nothing else. This listens there, hands the listening sockets out
to the proxy, and becomes the program. It is on every launch's path, so it imports only built-ins.
"""

import _signal
import _socket
import posix
import sys


def listen(port: int) -> _socket.socket:
    listener = _socket.socket()
    listener.bind(("127.0.0.1", port))
    listener.listen(128)
    return listener


def become(argv: list[str], proxy_port: int) -> None:
    address = f"http://127.0.0.1:{proxy_port}"
    java = " ".join(
        f"-D{s}.proxyHost=127.0.0.1 -D{s}.proxyPort={proxy_port}" for s in ("http", "https")
    )
    settings = {
        "http_proxy": address,
        "https_proxy": address,
        "no_proxy": "localhost,127.0.0.1,::1",
    }
    settings |= {name.upper(): value for name, value in settings.items()}
    settings |= {"NODE_USE_ENV_PROXY": "1", "YARN_HTTPS_PROXY": address}
    env = posix.environ | {name.encode(): value.encode() for name, value in settings.items()}
    for name in (b"MAVEN_OPTS", b"GRADLE_OPTS"):
        env[name] = f"{java} ".encode() + env.get(name, b"")
    # Python ignores these, and the program would inherit that.
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    posix.execve(argv[0], argv, env)


if __name__ == "__main__":
    _, meeting_place, ports, *command = sys.argv
    listeners = [listen(0), *(listen(int(port)) for port in ports.split())]
    descriptors = b"".join(it.fileno().to_bytes(4, sys.byteorder) for it in listeners)
    proxy = _socket.socket(_socket.AF_UNIX)
    proxy.connect(meeting_place)
    proxy.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
    proxy.recv(1)  # It hangs up once it has tidied the meeting place away.
    become(command, listeners[0].getsockname()[1])
