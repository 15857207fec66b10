"""The only way out of a sandbox: an HTTP proxy that asks the daemon about each connection.

It runs outside the sandbox for as long as the sandbox lives. Standard library only.
"""

import json
import re
import select
import socket
import threading
from contextlib import suppress
from typing import NamedTuple

from controllers.host import frames

TIMEOUT_SECONDS = 30
MAX_HEAD_BYTES = 65536
MAX_CONNECTIONS = 256


class Orders(NamedTuple):
    daemon: str
    token: str
    always: list[str]
    log: str | None
    """With a log, any host beyond this machine is allowed, and written there."""
    upstream: dict[str, str]
    """The operator's own proxy settings."""


class Refused(Exception):
    pass


def serve(listeners: list[int], ended: int, orders: bytes) -> None:
    """Until `ended` is readable. The first listener is the proxy's; each other is a port of the
    host's loopback.
    """
    sockets = {descriptor: socket.socket(fileno=descriptor) for descriptor in listeners}
    proxy = Proxy(Orders(**json.loads(orders)))
    while ended not in (ready := select.select([ended, *listeners], [], [])[0]):
        for descriptor in ready:
            with suppress(OSError):
                port = 0 if descriptor == listeners[0] else sockets[descriptor].getsockname()[1]
                proxy.take(sockets[descriptor].accept()[0], port)


class Proxy:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._open: set[socket.socket] = set()

    def take(self, client: socket.socket, loopback_port: int) -> None:
        if len(self._open) >= MAX_CONNECTIONS:
            client.close()
            return
        self._open.add(client)
        threading.Thread(target=self._attend, args=(client, loopback_port)).start()

    def _attend(self, client: socket.socket, loopback_port: int) -> None:
        try:
            with client, suppress(OSError):
                client.settimeout(TIMEOUT_SECONDS)
                try:
                    server = (
                        self._connect("localhost", loopback_port)
                        if loopback_port
                        else self._open_for(client)
                    )
                except (Refused, ValueError, OSError) as error:
                    if not loopback_port:
                        client.sendall(_refusal(error))
                    return
                with server:
                    _relay(client, server)
        finally:
            self._open.discard(client)

    def _open_for(self, client: socket.socket) -> socket.socket:
        head, rest = _read_head(client)
        request, *headers = head.split("\r\n")
        method, target, version = request.split(" ")
        authority, slash, path = target.removeprefix("http://").partition("/")
        host, port = _host_and_port(authority, 443 if method == "CONNECT" else 80)
        if upstream := self._upstream(host, "https" if method == "CONNECT" else "http"):
            self._ask(host, port)
            server, login = _through(upstream)
            server.sendall(
                "\r\n".join((request, *login, *_one_request(method, headers))).encode("latin-1")
                + rest
            )
        elif method == "CONNECT":
            server = self._connect(host, port)
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            server.sendall(rest)
        else:
            server = self._connect(host, port)
            lines = (f"{method} {slash or '/'}{path} {version}", *_one_request(method, headers))
            server.sendall("\r\n".join(lines).encode("latin-1") + rest)
        return server

    def _connect(self, host: str, port: int) -> socket.socket:
        may_be_local = self._ask(host, port)
        failure: Exception = Refused(f"{host} is this machine or its link; see `loopbackPorts`")
        # The address that was judged is the one connected to, so a name cannot change in between.
        for *_, (address, *_) in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
            if may_be_local or not _is_local(str(address)):
                try:
                    return socket.create_connection((str(address), port), TIMEOUT_SECONDS)
                except OSError as error:
                    failure = error
        raise failure

    def _ask(self, host: str, port: int) -> bool:
        """Returns whether the operator named this very place, which may then be on this machine."""
        orders = self._orders
        if f"{host}:{port}" in orders.always:
            return True
        if orders.log:
            with open(orders.log, "a") as log:  # noqa: PTH123
                print(host if port in (80, 443) else f"{host}:{port}", file=log)
            return False
        try:
            with socket.socket(socket.AF_UNIX) as daemon:
                daemon.settimeout(TIMEOUT_SECONDS)
                daemon.connect(orders.daemon)
                frames.send(daemon, f"connect {orders.token}\n{host} {port}".encode())
                reply = frames.receive(daemon)
        except OSError:
            raise Refused("yard: refused, because its daemon cannot be reached") from None
        if reply[:1] != b"\0":
            raise Refused(reply[1:].decode())
        return reply[1:] == b"local"

    def _upstream(self, host: str, scheme: str) -> str | None:
        proxies = self._orders.upstream
        exempt = [it.strip(" .*") for it in f"localhost,{proxies.get('no', '')}".split(",")]
        if _is_local(host) or any(it and f".{host}".endswith(f".{it}") for it in exempt):
            return None
        return proxies.get(scheme) or proxies.get("all")


def _through(upstream: str) -> tuple[socket.socket, list[str]]:
    """A connection to the operator's own proxy, and the header that logs in to it."""
    from base64 import b64encode
    from urllib.parse import unquote, urlsplit

    url = urlsplit(upstream if "://" in upstream else f"http://{upstream}")
    login = b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()
    server = socket.create_connection((url.hostname, url.port or 80), TIMEOUT_SECONDS)
    return server, [f"Proxy-Authorization: Basic {login}"] if url.username else []


def _read_head(client: socket.socket) -> tuple[str, bytes]:
    received = b""
    while b"\r\n\r\n" not in received:
        if len(received) > MAX_HEAD_BYTES or not (more := client.recv(4096)):
            raise ValueError("that is not an HTTP request")
        received += more
    head, _, rest = received.partition(b"\r\n\r\n")
    return head.decode("latin-1"), rest


def _host_and_port(authority: str, default_port: int) -> tuple[str, int]:
    found = re.fullmatch(
        r"(?:([\w.-]{1,253}?)\.?|\[([0-9a-f:.]+)\])(?::(\d{1,5}))?", authority.lower(), re.ASCII
    )
    if not found or int(found[3] or 0) > 65535:
        raise ValueError("that is not a host")
    return found[1] or found[2], int(found[3] or default_port)


def _one_request(method: str, headers: list[str]) -> list[str]:
    """A second request on the same connection would go unjudged, so there is to be none."""
    kept = [it for it in headers if not it.lower().startswith(("proxy-", "connection:"))]
    return [*kept, *(["Connection: close"] if method != "CONNECT" else []), "", ""]


def _is_local(address: str) -> bool:
    from ipaddress import ip_address

    try:
        ip = ip_address(address)
    except ValueError:
        return False
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return ip.is_loopback or ip.is_link_local or ip.is_unspecified


def _refusal(error: Exception) -> bytes:
    status = 403 if isinstance(error, Refused) else 502 if isinstance(error, OSError) else 400
    # Many clients show the status line of a refused tunnel, and nothing else.
    why = " ".join(str(error).split()).encode("ascii", "replace")
    return b"HTTP/1.1 %d %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s" % (
        status,
        why,
        len(why),
        why,
    )


def _relay(client: socket.socket, server: socket.socket) -> None:
    def pump(source: socket.socket, sink: socket.socket) -> None:
        try:
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
        except OSError:
            for end in (source, sink):
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)

    for end in (client, server):
        end.settimeout(None)
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    outward = threading.Thread(target=pump, args=(client, server))
    outward.start()
    pump(server, client)
    outward.join()
