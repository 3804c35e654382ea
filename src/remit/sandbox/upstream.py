"""Going through the owner's own proxy, whether it speaks HTTP, HTTPS or SOCKS."""

import base64
import ipaddress
import socket
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import SplitResult, unquote, urlsplit

import h11

from remit.rules.hosts import Host

CONNECT_SECONDS = 30


def owners_proxy(variables: Mapping[str, str], wanted: Host, scheme: str) -> SplitResult | None:
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    def variable(name: str) -> str:
        return variables.get(f"{name}_proxy") or variables.get(f"{name.upper()}_PROXY", "")

    exempt = variable("no")
    is_exempt = exempt and proxy_bypass_environment(f"{wanted.name}:{wanted.port}", {"no": exempt})
    if wanted.is_loopback or is_exempt or _is_in_a_range(wanted, exempt):
        return None
    url = variable(scheme) or variable("all")
    if not url:
        return None
    return urlsplit(url if "://" in url else f"http://{url}")


def _is_in_a_range(wanted: Host, exempt: str) -> bool:
    if not wanted.address:
        return False
    for entry in exempt.split(","):
        with suppress(ValueError):
            if wanted.address in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


def speaks_http(proxy: SplitResult | None) -> bool:
    return proxy is not None and proxy.scheme in ("http", "https")


def port_of(proxy: SplitResult) -> int:
    return proxy.port or {"http": 80, "https": 443}.get(proxy.scheme, 1080)


def authorization(proxy: SplitResult) -> list[tuple[bytes, bytes]]:
    if proxy.username is None:
        return []
    login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}".encode()
    return [(b"Proxy-Authorization", b"Basic " + base64.b64encode(login))]


def connect(proxy: SplitResult) -> socket.socket:
    connection = socket.create_connection((proxy.hostname, port_of(proxy)), CONNECT_SECONDS)
    if proxy.scheme == "https":
        import ssl

        connection = ssl.create_default_context().wrap_socket(connection, server_hostname=proxy.hostname)
    connection.settimeout(None)
    return connection


def tunnel(proxy: SplitResult, wanted: Host) -> socket.socket:
    """A connection to the host through the proxy. Raises OSError."""
    if not speaks_http(proxy):
        return _through_socks(proxy, wanted)
    connection = connect(proxy)
    http = h11.Connection(h11.CLIENT)
    target = f"{Host(wanted.name)}:{wanted.port}".encode()
    request = h11.Request(method="CONNECT", target=target, headers=[(b"Host", target), *authorization(proxy)])
    connection.sendall(http.send(request))
    # A byte at a time, since what follows the answer belongs to the tunnel.
    while (answer := http.next_event()) is h11.NEED_DATA:
        http.receive_data(connection.recv(1))
    if not (isinstance(answer, h11.Response) and 200 <= answer.status_code < 300):
        connection.close()
        raise OSError(f"your proxy answered {getattr(answer, 'status_code', 'nothing')}")
    return connection


def _through_socks(proxy: SplitResult, wanted: Host) -> socket.socket:
    from python_socks import ProxyError, ProxyType
    from python_socks.sync import Proxy

    kind = ProxyType.SOCKS4 if proxy.scheme.startswith("socks4") else ProxyType.SOCKS5
    login = (unquote(proxy.username or ""), unquote(proxy.password or ""))
    try:
        through = Proxy(kind, proxy.hostname or "", port_of(proxy), *login, rdns=True)
        connection = through.connect(wanted.name, wanted.port or 0, timeout=CONNECT_SECONDS)
    except ProxyError as error:
        raise OSError(f"your proxy answered: {error}") from None
    connection.settimeout(None)
    return connection
