"""Ports inside a sandbox that has no network: some lead to the host's loopback, and others only note who tried them.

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

_HAND_OUT = """
import socket, sys
way_out = socket.socket(fileno=int(sys.argv[1]))
for port in sys.argv[2:]:
    for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            server = socket.create_server((address, int(port)), family=family, backlog=512)
        except OSError:
            continue
        socket.send_fds(way_out, [port.encode()], [server.fileno()])
way_out.send(b"end")
"""
_THEN_RUN = '"$1" -I -S -c "$2" $3 && shift 3 && exec "$@"'
_CHUNK = 2**16


def interpreter() -> list[Mount]:
    """What the program inside needs."""
    return [Mount(path, path) for path in {Path(sys.base_prefix), Path(sys.base_prefix).resolve(), _python()}]


def _python() -> Path:
    return Path(sys.executable).resolve()


@contextlib.contextmanager
def serving(ports: Mapping[int, Handler], files: Mapping[Path, Handler]) -> Iterator[tuple[list[str], int]]:
    """Yields what to put before the command inside, and the descriptor that it must inherit.

    `files` are Unix sockets to make on the host.
    """
    with contextlib.ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        stop, stopped = map(stack.enter_context, socket.socketpair())
        selector = stack.enter_context(selectors.DefaultSelector())
        selector.register(ours, selectors.EVENT_READ)
        selector.register(stopped, selectors.EVENT_READ)
        for path, handler in files.items():
            server = stack.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))
            selector.register(server, selectors.EVENT_READ, handler)

        def take_a_socket() -> None:
            port, descriptors, _, _ = socket.recv_fds(ours, 8, 1)
            if descriptors:
                server = stack.enter_context(socket.socket(fileno=descriptors[0]))
                selector.register(server, selectors.EVENT_READ, ports[int(port)])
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
                        key.data(key.fileobj.accept()[0])

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            arguments = " ".join(map(str, (theirs.fileno(), *ports)))
            yield ["/bin/sh", "-c", _THEN_RUN, "sh", str(_python()), _HAND_OUT, arguments], theirs.fileno()
        finally:
            stop.close()
            thread.join()


def to_the_host(port: int) -> Handler:
    return lambda inside: threading.Thread(target=_forward, args=(inside, port), daemon=True).start()


def noting(note: Callable[[], None]) -> Handler:
    def handle(inside: socket.socket) -> None:
        note()
        inside.close()

    return handle


def connect(port: int) -> socket.socket:
    """To the host's loopback, by whichever protocol the service listens on."""
    try:
        return socket.create_connection(("127.0.0.1", port))
    except OSError:
        return socket.create_connection(("::1", port))


def _forward(inside: socket.socket, port: int) -> None:
    with inside, contextlib.suppress(OSError), connect(port) as outside:
        back = threading.Thread(target=_copy, args=(outside, inside), daemon=True)
        back.start()
        _copy(inside, outside)
        back.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        for data in iter(partial(source.recv, _CHUNK), b""):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
