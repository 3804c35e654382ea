"""The HTTP proxy through which a sandbox reaches what its `Reach` allows. It never looks inside TLS."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import h11

from remit.rules import hosts
from remit.rules.hosts import Host
from remit.sandbox import relay, upstream
from remit.sandbox.reach import Reach, Refused

OWN_LOOPBACK = "localhost,127.0.0.1,::1"

_REPLACED = (b"host", b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization")


def variables(port: int) -> dict[str, str]:
    url = f"http://127.0.0.1:{port}"
    named = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": OWN_LOOPBACK}
    return named | {name.lower(): value for name, value in named.items()}


def serve(reach: Reach, client: socket.socket) -> None:
    """Serve one request, or one tunnel."""
    reader = h11.Connection(h11.SERVER)
    with client, suppress(OSError, h11.ProtocolError):
        request = _next_event(reader, client)
        if not isinstance(request, h11.Request):
            return
        try:
            if request.method == b"CONNECT":
                server = reach.connect(_host(request.target.decode(), 443))
            else:
                server, request = _for_the_next_hop(reach, request)
        except Refused as refused:
            reach.on_refusal(refused.entry)
            _answer(client, 403, hosts.refusal(refused.entry))
            return
        except (OSError, ValueError) as error:
            _answer(client, 502, f"Remit could not connect: {error}")
            return
        with server:
            if request.method == b"CONNECT":
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
                server.sendall(reader.trailing_data[0])
                relay.join(client, server)
            else:
                _pass_on(request, reader, client, server)


def serve_as(reach: Reach, host: Host, client: socket.socket) -> None:
    """Stand in for `host`, towards a program that knows no proxy and connects to the host itself."""
    if host.port == 80 and upstream.speaks_http(reach.proxy_for(host, "http")):
        serve(reach, client)
        return
    with client, suppress(OSError, Refused), reach.connect(host) as server:
        relay.join(client, server)


def _host(authority: str, usual_port: int) -> Host:
    host = hosts.parse(authority)
    if host.name.startswith("*"):
        raise ValueError("that is no host")
    return Host(host.name, host.port or usual_port)


def _next_event(reader: h11.Connection, client: socket.socket) -> object:
    while (event := reader.next_event()) is h11.NEED_DATA:
        reader.receive_data(client.recv(relay.CHUNK))
    return event


def _for_the_next_hop(reach: Reach, request: h11.Request) -> tuple[socket.socket, h11.Request]:
    url = urlsplit(request.target.decode())
    if url.scheme not in ("", "http"):
        raise ValueError(f"use CONNECT for {url.scheme}")
    authority = url.netloc.rpartition("@")[2] or dict(request.headers).get(b"host", b"").decode()
    host = _host(authority, 80)
    path = url._replace(scheme="", netloc="", path=url.path or "/").geturl()
    headers = [(name, value) for name, value in request.headers.raw_items() if name.lower() not in _REPLACED]
    headers += [(b"Host", authority.encode()), (b"Connection", b"close")]
    proxy = reach.proxy_for(host, "http")
    if not (proxy and upstream.speaks_http(proxy)):
        return reach.connect(host), h11.Request(method=request.method, target=path, headers=headers)
    # Most proxies make tunnels only to port 443.
    reach.addresses(host)
    headers += upstream.authorization(proxy)
    server = upstream.connect(proxy)
    return server, h11.Request(method=request.method, target=f"http://{authority}{path}", headers=headers)


def _pass_on(request: h11.Request, reader: h11.Connection, client: socket.socket, server: socket.socket) -> None:
    """Nothing after the first request is sent: the owner's proxy would take a second one to any host."""
    writer = h11.Connection(h11.CLIENT)
    server.sendall(writer.send(request))
    answer = threading.Thread(target=relay.copy, args=(server, client), daemon=True)
    answer.start()
    while isinstance(event := _next_event(reader, client), h11.Data):
        server.sendall(writer.send(event) or b"")
    server.sendall(writer.send(h11.EndOfMessage()))
    answer.join()


def _answer(client: socket.socket, status: int, text: str) -> None:
    body = f"{text}\n".encode()
    reason = "Forbidden" if status == 403 else "Bad Gateway"
    head = f"HTTP/1.1 {status} {reason}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    client.sendall(head.encode() + body)
