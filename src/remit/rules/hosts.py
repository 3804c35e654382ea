"""Which hosts a sandbox may reach. An entry is `NAME`, `*.DOMAIN` or an address, each with or without `:PORT`."""

import ipaddress
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Permission = Literal["named", "public", "none"]
"""A host that is named in full may have a private address. Any other must have a public one."""

WEB_PORTS = (80, 443)
MOST_SHOWN = 20
"""How many of the hosts that one run was refused are reported."""

_NAME = r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63}){0,12}|\[[0-9a-f:.]{2,45}\]"
_ENTRY = re.compile(rf"((?:\*\.)?(?:{_NAME}))\.?(?::(\d{{1,5}}))?")
_URL = re.compile(rf"(https?)://(?:[^/@\s\"']*@)?({_NAME})(?::(\d{{1,5}}))?(?![\w.${{-])", re.I)
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Host(NamedTuple):
    name: str
    port: int | None = None

    @property
    def ports(self) -> tuple[int, ...]:
        return (self.port,) if self.port else WEB_PORTS

    @property
    def address(self) -> Address | None:
        return _as_an_address(self.name)

    @property
    def is_loopback(self) -> bool:
        address = self.address
        return self.name == "localhost" or bool(address and (address.is_loopback or address.is_unspecified))

    def __str__(self) -> str:
        """The host, written as an entry that allows it."""
        name = f"[{self.name}]" if ":" in self.name else self.name
        return name if self.port in (None, *WEB_PORTS) else f"{name}:{self.port}"


@lru_cache(maxsize=1024)
def _as_an_address(name: str) -> Address | None:
    """Each seat's start asks this of every allowed host, and most are names, which are slow to refuse."""
    with suppress(ValueError):
        return ipaddress.ip_address(name)
    return None


def parse(entry: str) -> Host:
    """Reads an entry of `allow_domains`, and raises ValueError if it is not a host."""
    match = _ENTRY.fullmatch(entry.strip().lower())
    if not match or not 0 < int(match[2] or 1) < 2**16:
        raise ValueError(f'{entry!r} is no host; write it like "pypi.org", "*.example.org" or "127.0.0.1:8080"')
    return Host(match[1].strip("[]"), int(match[2]) if match[2] else None)


def in_urls(texts: Iterable[str]) -> list[Host]:
    hosts = []
    for text in texts:
        for scheme, name, written_port in _URL.findall(text.lower()):
            default_port = 443 if scheme == "https" else 80
            port = int(written_port or default_port)
            if 0 < port < 2**16:
                hosts.append(Host(name.strip("[]"), port))
    return hosts


def permission(wanted: Host, listed: Iterable[Host], *, public: bool) -> Permission:
    names = {host.name for host in listed if wanted.port in host.ports}
    if wanted.name in names or (wanted.is_loopback and any(Host(name).is_loopback for name in names)):
        return "named"
    in_a_domain = any(name.startswith("*.") and wanted.name.endswith(name[1:]) for name in names)
    return "public" if public or in_a_domain else "none"


def plain(address: Address) -> Address:
    """IPv6 has several ways to write an IPv4 address."""
    if isinstance(address, ipaddress.IPv4Address):
        return address
    inside_nat64 = ipaddress.IPv4Address(int(address) % 2**32) if address in _NAT64 else None
    return address.ipv4_mapped or address.sixtofour or inside_nat64 or address


def is_public(address: Address) -> bool:
    address = plain(address)
    is_site_local = isinstance(address, ipaddress.IPv6Address) and address.is_site_local
    return address.is_global and not address.is_multicast and not is_site_local


def refusal(entry: str, allow_domains: Sequence[str] = (), services: Sequence[int] = ()) -> str:
    """Says that a host was refused, with a whole line of configuration that can replace the present one."""
    host = parse(entry)
    refused = f"The sandbox refused {entry}."
    if entry in allow_domains or (host.address and plain(host.address).is_link_local):
        return f"{refused} It leads to a link-local address, which no setting allows."
    if host.is_loopback and host.port:
        return f"{refused} To allow it, set services = {[*services, host.port]} under [project]."
    return f"{refused} To allow it, set allow_domains = {json.dumps([*allow_domains, entry])} under [sandbox]."
