"""Anthropic's sandbox runtime, for macOS and Linux. It cannot move a folder, only hide it or keep it read-only."""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from remit.errors import Refusal
from remit.sandbox import host, lifeline, process, proxy, relay
from remit.sandbox.base import OR_NONE, SYSTEM, SYSTEM_SECRETS, Room
from remit.sandbox.process import Ran, Watch
from remit.sandbox.reach import Reach

INSTALL = (
    "Install it, with Node 22.12 or later: npm install --global @anthropic-ai/sandbox-runtime\n"
    "It needs ripgrep, and on Linux also bubblewrap and socat."
)
_ALSO_SYSTEM = ("/proc", "/dev", "/System", "/Library", "/Applications", "/private")
# srt lets every sandbox write here, so seats could meet in it.
_SHARED_BY_DEFAULT = (Path("/tmp/claude"), Path("/private/tmp/claude"))
_CARRIED = "REMIT_INSIDE_"
# Go and Rust ask macOS whether to trust a certificate, and for its proxy settings.
_MACOS_SERVICES = ("com.apple.trustd.agent", "com.apple.SystemConfiguration.configd")
_PROXY_INSIDE = 3128


@dataclass(frozen=True)
class Srt:
    program: Path
    name = "srt"
    confines = True
    isolates = False

    @staticmethod
    @cache
    def find() -> "Srt":
        program = shutil.which("srt")
        if program is None:
            raise Refusal("There is no sandbox: srt is not installed.", f"{INSTALL}\n{OR_NONE}")
        sandbox = Srt(Path(program).resolve())
        root = Path("/")
        room = Room(tuple(host.mounts(os.environ, Path.home())), (), root, network=None, layers=root)
        ran = sandbox.run(room, ["/bin/sh", "-c", "echo inside"], {}, b"", Watch(60))
        if ran.code != 0 or "inside" not in ran.output.split():
            output = ran.output.strip()[-500:] or "it ran nothing"
            raise Refusal(f"There is no sandbox: {program} does not work: {output}", f"{INSTALL}\n{OR_NONE}")
        return sandbox

    def overlays(self, source: Path, layers: Path) -> bool:
        return False

    def run(self, room: Room, argv: Sequence[str], env: Mapping[str, str], stdin: bytes, watch: Watch) -> Ran:
        """srt itself runs on the host, so it gets neither the checkout as its folder nor the command's environment.

        In its folder it would put placeholders, and PATH or NODE_OPTIONS could make it load a builder's files.
        """
        inner = {name: value for name, value in env.items() if name not in host.PROXIES}
        inner = {name: value for name, value in inner.items() if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)}
        serving = relay.on_the_host(relay.in_a_thread(partial(proxy.serve, _reach(room))))
        # Its sockets go here, and the path of a socket holds only about 100 bytes.
        with tempfile.TemporaryDirectory(prefix="remit-", dir="/tmp") as name, serving as port:
            scratch = Path(name).resolve()
            settings = {"network": network_settings(room, port), "filesystem": self._files(room, scratch)}
            (scratch / "settings.json").write_text(json.dumps(settings))
            (scratch / "enter").write_bytes(os.fsencode(_entry(room, argv, inner)))
            outer = {
                **{_CARRIED + name: value for name, value in inner.items()},
                "PATH": os.pathsep.join(map(str, host.search_path(os.environ))),
                "HOME": str(Path.home()),
                "TMPDIR": str(scratch),
            }
            command = [
                str(self.program),
                "--settings",
                str(scratch / "settings.json"),
                "--",
                "/bin/sh",
                str(scratch / "enter"),
            ]
            with lifeline.held(scratch) as line:
                return process.run(command, scratch, outer, stdin, watch, line)

    def _files(self, room: Room, scratch: Path) -> dict[str, object]:
        hidden = {path.resolve() for path in (*room.hidden, *map(Path, SYSTEM_SECRETS))}
        system = [Path(name) for name in (*SYSTEM, *_ALSO_SYSTEM)]
        others = [path for path in Path("/").iterdir() if path not in system and not path.is_symlink()]
        private = [*others, *(Path(name).resolve() for name in (Path.home(), "/tmp", tempfile.gettempdir()))]
        # On Linux, a helper from srt's own package starts the command.
        helpers = self.program.parents[1] / "vendor"
        shown = [scratch, helpers, *(path for path in system if len(path.parts) > 2)]
        shown += [form for mount in room.mounts for form in (mount.source, mount.source.resolve())]
        writable = {mount.source.resolve() for mount in room.mounts if mount.mode == "write"} - hidden
        exposed = (path for path in hidden if writable.intersection(path.parents))
        return {
            "denyRead": _literal(path for path in (*private, *hidden) if path != Path("/")),
            "allowRead": _literal(path for path in shown if path.resolve() not in hidden),
            "allowWrite": _literal(writable),
            "denyWrite": _literal([*_SHARED_BY_DEFAULT, *_all_but(exposed, writable)]),
        }


def network_settings(room: Room, proxy_port: int) -> dict[str, object]:
    """Remit's proxy takes the place of srt's, so both sandboxes have one policy. The last three are for macOS."""
    return {
        "allowedDomains": [],
        "deniedDomains": [],
        "httpProxyPort": proxy_port,
        "allowLocalBinding": room.may_listen,
        "allowLocalPorts": _local_ports(room),
        "allowMachLookup": _MACOS_SERVICES if room.network else (),
    }


def _reach(room: Room) -> Reach:
    return replace(room.reach, beyond="nothing") if room.reach.beyond == "everything" else room.reach


def _local_ports(room: Room) -> list[int]:
    return sorted({port for listed in room.reach.listed if listed.is_loopback for port in listed.ports})


def _forwarding(port: int) -> str:
    """Shell lines that lead a port of the sandbox's own loopback to the host's, and wait until it listens."""
    forward = f"socat TCP4-LISTEN:{port},fork,reuseaddr PROXY:localhost:127.0.0.1:{port},proxyport={_PROXY_INSIDE}"
    listens = f"grep -q ':{port:04X} 0*:0* 0A' /proc/net/tcp"
    return f"{forward} >/dev/null 2>&1 &\nuntil command -p {listens} || ! kill -0 $! 2>/dev/null; do :; done"


def _all_but(paths: Iterable[Path], kept: set[Path]) -> Iterator[Path]:
    """srt cannot allow a write beneath a denied folder, so such a folder's other entries are denied one by one."""
    for path in set(paths) - kept:
        if any(path in kept_path.parents for kept_path in kept):
            yield from _all_but(path.iterdir(), kept)
        else:
            yield path


def _literal(paths: Iterable[Path]) -> list[dict[str, object]]:
    """The paths that exist, marked as literal, since srt would read a plain string as a pattern."""
    return [{"path": str(path), "literal": True} for path in sorted(set(paths)) if os.path.exists(path)]  # noqa: PTH110


def _entry(room: Room, argv: Sequence[str], names: Iterable[str]) -> str:
    """The script that starts the command. Values travel in the environment, to keep keys out of files and `ps`."""
    lines = [f'export {name}="${_CARRIED}{name}"; unset {_CARRIED}{name}' for name in names]
    # srt exempts private addresses from the proxy, which is the only way to them.
    lines.append(f"export NO_PROXY={proxy.OWN_LOOPBACK} no_proxy={proxy.OWN_LOOPBACK}")
    if sys.platform == "linux":
        lines += map(_forwarding, _local_ports(room))
    # srt exits 0 if its child dies of one of these signals, so this shell stays and gives a code.
    lines.append("trap 'exit 143' INT TERM")
    return "\n".join([*lines, f"cd {shlex.quote(str(room.cwd))} && {shlex.join(argv)}", ""])
