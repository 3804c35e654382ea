"""Ports inside a sandbox's own network namespace that Remit serves from the host.

A socket belongs to the network namespace in which it was made. So a short program makes the listening sockets inside,
and hands them out to this process, which serves them.
"""

import contextlib
import selectors
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from remit.sandbox.base import Mount

Handler = Callable[[socket.socket], None]

LOOPBACK: tuple[str, ...] = ("127.0.0.1", "::1")
CHUNK = 2**16

# The module `socket` would take longer to import than all the rest takes to run.
_HAND_OUT = """
import _socket as socket, sys
way_out = socket.socket(fileno=int(sys.argv[1]))
for place in sys.argv[2:]:
    address, port = place.split("/")
    try:
        server = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        server.bind((address.encode(), int(port)))
        server.listen(512)
    except OSError:
        continue
    descriptor = server.fileno().to_bytes(4, sys.byteorder)
    way_out.sendmsg([place.encode()], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, descriptor)])
way_out.send(b"end")
"""
_THEN_RUN = '"$1" -I -S -c "$2" $3 && shift 3 && exec "$@"'


def interpreter() -> list[Mount]:
    """The mounts that Python needs to run the short program inside the sandbox."""
    return [Mount(path, path) for path in {Path(sys.base_prefix), Path(sys.base_prefix).resolve(), _python()}]


def _python() -> Path:
    return Path(sys.executable).resolve()


@contextlib.contextmanager
def serving(
    ports: Mapping[tuple[str, int], Handler], servers: Mapping[socket.socket, Handler]
) -> Iterator[tuple[list[str], int]]:
    """Yields what to put before the command inside, and the descriptor that it must inherit.

    `servers` listen on the host, and are closed afterwards.
    """
    by_place = {f"{address}/{port}": handler for (address, port), handler in ports.items()}
    with contextlib.ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        stop, stopped = map(stack.enter_context, socket.socketpair())
        selector = stack.enter_context(selectors.DefaultSelector())
        selector.register(ours, selectors.EVENT_READ)
        selector.register(stopped, selectors.EVENT_READ)
        for server, handler in servers.items():
            selector.register(stack.enter_context(server), selectors.EVENT_READ, handler)

        def take_a_socket() -> None:
            place, descriptors, _, _ = socket.recv_fds(ours, 64, 1)
            if descriptors:
                server = stack.enter_context(socket.socket(fileno=descriptors[0]))
                selector.register(server, selectors.EVENT_READ, by_place[place.decode()])
            else:
                # The command inherits the other end, and must not be heard.
                selector.unregister(ours)

        def serve() -> None:
            while True:
                ready = [key for key, _ in selector.select() if key.fileobj is not stopped]
                if not ready:
                    return
                for key in ready:
                    if key.fileobj is ours:
                        take_a_socket()
                    elif isinstance(key.fileobj, socket.socket):
                        # With no descriptor left, this connection fails and later ones may not.
                        with contextlib.suppress(OSError):
                            key.data(key.fileobj.accept()[0])

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            arguments = " ".join(map(str, (theirs.fileno(), *by_place)))
            yield ["/bin/sh", "-c", _THEN_RUN, "sh", str(_python()), _HAND_OUT, arguments], theirs.fileno()
        finally:
            stop.close()
            thread.join()


@contextlib.contextmanager
def on_the_host(handler: Handler) -> Iterator[int]:
    """For a sandbox that brings its own way to a port of the host's loopback. Yields that port."""
    with socket.create_server(("127.0.0.1", 0), backlog=512) as server, serving({}, {server: handler}):
        yield server.getsockname()[1]


def in_a_thread(handler: Handler) -> Handler:
    return lambda inside: threading.Thread(target=handler, args=(inside,), daemon=True).start()


def to_the_host(port: int) -> Handler:
    return in_a_thread(partial(_forward, port))


def noting(note: Callable[[], None]) -> Handler:
    def handle(inside: socket.socket) -> None:
        note()
        inside.close()

    return handle


def connect(port: int) -> socket.socket:
    """Connect to a port of the host's loopback, by IPv4 or else by IPv6."""
    try:
        return socket.create_connection(("127.0.0.1", port))
    except OSError:
        return socket.create_connection(("::1", port))


def _forward(port: int, inside: socket.socket) -> None:
    with inside, contextlib.suppress(OSError), connect(port) as outside:
        join(inside, outside)


def join(inside: socket.socket, outside: socket.socket) -> None:
    """Copy data both ways, until both sides have ended."""
    back = threading.Thread(target=copy, args=(outside, inside), daemon=True)
    back.start()
    copy(inside, outside)
    back.join()


def copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        for data in iter(partial(source.recv, CHUNK), b""):
            sink.sendall(data)
    # A socket with TLS would drop that in its own `shutdown`, while the other direction is still being read.
    with contextlib.suppress(OSError):
        socket.socket.shutdown(sink, socket.SHUT_WR)
