"""The ports that lead out of a network namespace, and the names by which a program inside finds them."""

import ipaddress
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from remit.rules.hosts import Host
from remit.sandbox import proxy, relay, upstream
from remit.sandbox.reach import Reach
from remit.sandbox.relay import Handler

PROXY_PORT = 13128
HOSTS_FILE = Path("/etc/hosts")

_FIRST_STAND_IN = ipaddress.ip_address("127.1.0.1")


class Gateway(NamedTuple):
    ports: Mapping[tuple[str, int], Handler]
    """By address and port."""
    hosts_file: str


def of(reach: Reach) -> Gateway:
    """Java, Yarn and many others read no proxy variable. So each listed name leads to a loopback address of its own."""
    handlers = {Host("localhost", PROXY_PORT): partial(proxy.serve, reach)}
    # A tool's own settings may name the owner's proxy. Remit's answers in its place.
    for scheme in ("http", "https"):
        if owners := reach.proxy_for(Host("", 0), scheme):
            handlers[Host(owners.hostname or "", upstream.port_of(owners))] = partial(proxy.serve, reach)
    for listed in reach.listed:
        for port in listed.ports:
            host = Host(listed.name, port)
            handlers.setdefault(host, partial(proxy.serve_as, reach, host))

    ports: dict[tuple[str, int], Handler] = {}
    stand_ins: dict[str, str] = {}
    for host, handler in handlers.items():
        if host.is_loopback:
            is_the_usual_one = host.name in ("localhost", "0.0.0.0", "127.0.0.1", "::1")
            addresses = relay.LOOPBACK if is_the_usual_one else (host.name,)
        elif host.address or host.name.startswith("*"):
            continue
        else:
            addresses = (stand_ins.setdefault(host.name, str(_FIRST_STAND_IN + len(stand_ins))),)
        for address in addresses:
            ports.setdefault((address, host.port or 0), relay.in_a_thread(handler))
    lines = [f"{address} {name}" for name, address in stand_ins.items()]
    return Gateway(ports, "\n".join((*lines, *_own_names(set(stand_ins)), "")))


def _own_names(left_out: set[str]) -> list[str]:
    """The lines of the hosts file that name this machine's loopback, without the names in `left_out`."""
    rows = (line.partition("#")[0].split() for line in HOSTS_FILE.read_text(errors="replace").splitlines())
    own = (row for row in rows if row and Host(row[0]).is_loopback)
    return [" ".join(word for word in row if word not in left_out) for row in own]
