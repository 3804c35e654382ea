"""What listens on this machine, as Linux lists it. Nothing here connects to anything."""

import ipaddress
import sys
from pathlib import Path

_TCP_LISTENS = "0A"
_UNIX_LISTENS = "00010000"


def _rows(name: str) -> list[list[str]]:
    table = Path("/proc/net", name)
    if not table.exists():
        return []
    return [line.split(None, 7) for line in table.read_text(errors="replace").splitlines()[1:]]


def ports() -> list[int]:
    """The TCP ports that a connection to the loopback address reaches."""
    listening = set()
    for row in (*_rows("tcp"), *_rows("tcp6")):
        digits, port = row[1].split(":")
        words = (int(digits[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(digits), 8))
        address = ipaddress.ip_address(b"".join(words))
        address = getattr(address, "ipv4_mapped", None) or address
        if row[3] == _TCP_LISTENS and (address.is_loopback or address.is_unspecified):
            listening.add(int(port, 16))
    return sorted(listening)


def unix_sockets() -> list[Path]:
    paths = set()
    for row in _rows("unix"):
        has_a_path = len(row) == 8 and row[7].startswith("/")
        if has_a_path and row[3] == _UNIX_LISTENS:
            paths.add(Path(row[7]))
    return sorted(paths)
