"""What a sandbox may reach, and the connections that Remit makes for it from the host."""

import ipaddress
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import SplitResult

from remit.rules import hosts
from remit.rules.hosts import Address, Host
from remit.sandbox import upstream
from remit.sandbox.upstream import CONNECT_SECONDS

Beyond = Literal["nothing", "public hosts", "everything"]


class Refused(Exception):
    def __init__(self, host: Host) -> None:
        entry = f"{Host(host.name)}:{host.port}" if host.is_loopback else str(host)
        super().__init__(entry)
        self.entry = entry


@dataclass(frozen=True)
class Reach:
    listed: tuple[Host, ...]
    beyond: Beyond = "nothing"
    """srt cannot share the host's whole network, and gives only the listed hosts in its place."""
    proxies: Mapping[str, str] = field(default_factory=dict)
    """The owner's proxy variables. They stay outside, with any password in them."""
    on_refusal: Callable[[str], None] = lambda _: None
    untrusted: tuple[Host, ...] = ()
    """Those of `listed` that only the project's files name. They may be private, but never this machine."""

    def addresses(self, wanted: Host) -> list[Address]:
        """The host's addresses that may be used. Raises Refused.

        A name is looked up only once it is allowed, since a look-up can carry data out. Only these addresses are then
        used, so that a second answer cannot differ from the one that was judged.
        """
        permission = hosts.permission(wanted, self.listed, public=self.beyond != "nothing")
        if permission == "none":
            raise Refused(wanted)
        resolved = _look_up(wanted)
        if permission == "named":
            allowed = [address for address in resolved if not hosts.plain(address).is_link_local]
            if hosts.permission(wanted, set(self.listed) - set(self.untrusted), public=False) != "named":
                allowed = [address for address in allowed if not _is_this_machines(address)]
        else:
            allowed = [address for address in resolved if hosts.is_public(address) and not _is_this_machines(address)]
        # Behind a company's proxy, only the proxy may be able to look a public name up.
        may_be_private = permission == "public" and ("." not in wanted.name or wanted.name.endswith(".localhost"))
        if len(allowed) < len(resolved) or (may_be_private and not resolved):
            raise Refused(wanted)
        return allowed

    def proxy_for(self, wanted: Host, scheme: str) -> SplitResult | None:
        return upstream.owners_proxy(self.proxies, wanted, scheme)

    def connect(self, wanted: Host) -> socket.socket:
        """Connect to the host, through the owner's proxy if there is one. Raises Refused or OSError."""
        addresses = self.addresses(wanted)
        if proxy := self.proxy_for(wanted, "http" if wanted.port == 80 else "https"):
            return upstream.tunnel(proxy, wanted)
        error = OSError(f"{wanted.name} has no address")
        for address in addresses:
            try:
                connection = socket.create_connection((str(address), wanted.port), CONNECT_SECONDS)
            except OSError as failure:
                error = failure
                continue
            connection.settimeout(None)
            return connection
        raise error


def _look_up(wanted: Host) -> list[Address]:
    if wanted.name == "localhost":
        return [ipaddress.ip_address("127.0.0.1"), ipaddress.ip_address("::1")]
    with suppress(socket.gaierror, UnicodeError):
        answers = socket.getaddrinfo(wanted.name, wanted.port, type=socket.SOCK_STREAM)
        return list(dict.fromkeys(ipaddress.ip_address(where[0]) for *_, where in answers))
    return []


def _is_this_machines(address: Address) -> bool:
    """A server's public address leads to its own ports too. Only an address of this machine can be bound."""
    address = hosts.plain(address)
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    with suppress(OSError), socket.socket(family) as trial:
        trial.bind((str(address), 0))
        return True
    return False
