"""The Linux sandbox. It starts from an empty file system and shows only what is listed."""

import hashlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import IO, Literal

from remit.errors import Refusal
from remit.folders import remove
from remit.sandbox import gateway, listeners, process, proxy, relay
from remit.sandbox.base import OR_NONE, SYSTEM, SYSTEM_SECRETS, Mount, Room
from remit.sandbox.process import Ran, Watch

Layering = Literal["overlay", "mount", "copy"]

# Not the cgroup namespace: it would no longer fit /sys, where runtimes look up their limits, and Java then crashes.
ISOLATION = (
    "--unshare-user-try", "--unshare-ipc", "--unshare-pid", "--unshare-uts", "--cap-drop", "ALL", "--die-with-parent",
    "--new-session",
)  # fmt: skip
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_IN_A_CONTAINER = (
    "In a container, start it with: "
    "--security-opt seccomp=unconfined --security-opt systempaths=unconfined --security-opt apparmor=unconfined"
)
_EMPTY_ROOM = Room((), (), Path("/"), network=None, layers=Path("/"))

_MAY_MOUNT = (
    "--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL", "--dev-bind", "/", "/", "--die-with-parent", "--",
)  # fmt: skip
# Relative names keep the commas and colons of real paths out of the mount options.
_MOUNT_THEN_RUN = """
while [ "$1" != -- ]; do
  (cd "$1" && mount -t overlay -o userxattr,lowerdir=lower,upperdir=upper,workdir=work overlay merged) || exit 125
  shift
done
shift
exec "$@"
"""


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    name = "bubblewrap"
    confines = True
    isolates = True

    @staticmethod
    @cache
    def find() -> "Bubblewrap":
        if sys.platform != "linux":
            raise Refusal(
                "There is no sandbox for this system: bubblewrap needs Linux.",
                f'On macOS, use kind = "srt".\n{OR_NONE}',
            )
        program = shutil.which("bwrap")
        if program is None:
            raise Refusal(
                "There is no sandbox: bubblewrap is not installed.",
                f"Install it, for example with: sudo apt install bubblewrap\n{OR_NONE}",
            )
        sandbox = Bubblewrap(program)
        if error := sandbox._trial(_EMPTY_ROOM, {}):
            restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
            raise Refusal(f"There is no sandbox: {error}", f"{remedy(program, restricted)}\n{OR_NONE}")
        return sandbox

    def overlays(self, source: Path, layers: Path) -> bool:
        return _layering(self, source, layers.parents[1]) != "copy"

    def run(self, room: Room, argv: Sequence[str], env: Mapping[str, str], stdin: bytes, watch: Watch) -> Ran:
        argv = [*watch.allowance.prelude, *argv] if watch.allowance else argv
        if room.network and _shares_the_network(room):
            return process.run(self.wrap(room, argv), Path("/"), {**room.network.proxies, **env}, stdin, watch)
        if not (room.network or room.services or room.on_attempt):
            return process.run(self.wrap(room, argv), Path("/"), env, stdin, watch)
        ports = _on_loopback({port: relay.to_the_host(port) for port in room.services})
        servers = {}
        mounts = [*room.mounts, *relay.interpreter()]
        # The path of a socket holds only about 100 bytes.
        with (
            tempfile.TemporaryDirectory(prefix="remit-", dir="/tmp") as scratch,
            tempfile.TemporaryFile() as setting_file,
        ):
            if room.network:
                network_gateway = gateway.of(room.reach)
                hosts_file = Path(scratch, "hosts")
                hosts_file.write_text(network_gateway.hosts_file)
                mounts.append(Mount(hosts_file, gateway.HOSTS_FILE.resolve()))
                ports = {**network_gateway.ports, **ports}
                env = {**env, **proxy.variables(gateway.PROXY_PORT)}
            if report := room.on_attempt:
                ports = _on_loopback({port: relay.noting(partial(report, port)) for port in listeners.ports()}) | ports
                for number, path in enumerate(_other_sockets(room)):
                    stand_in = socket.create_server(f"{scratch}/{number}", family=socket.AF_UNIX)
                    servers[stand_in] = relay.noting(partial(report, path))
                    mounts += [Mount(Path(scratch, str(number)), place) for place in _names_of(path)]
            low_ports = _opening_low_ports(setting_file) if self._can_open_low_ports else []
            with relay.serving(ports, servers) as (prefix, descriptor):
                command = self.wrap(replace(room, mounts=tuple(mounts)), [*prefix, *argv], low_ports)
                return process.run(command, Path("/"), env, stdin, watch, inherited=[descriptor, setting_file.fileno()])

    @cached_property
    def _can_open_low_ports(self) -> bool:
        with tempfile.TemporaryFile() as setting_file:
            command = self._wrap(_EMPTY_ROOM, ["/bin/sh", "-c", ":"], {}, _opening_low_ports(setting_file))
            return subprocess.run(command, capture_output=True, pass_fds=[setting_file.fileno()]).returncode == 0

    def wrap(self, room: Room, argv: Sequence[str], last: Sequence[str] = ()) -> list[str]:
        layered = [mount.source for mount in room.mounts if mount.mode in ("layer", "cache")]
        layering = {source: _layering(self, source, room.layers.parents[1]) for source in layered}
        return self._wrap(room, argv, layering, last)

    def _wrap(
        self, room: Room, argv: Sequence[str], layering: dict[Path, Layering], last: Sequence[str] = ()
    ) -> list[str]:
        system = [Mount(Path(name), Path(name)) for name in SYSTEM if Path(name).exists()]
        resolver = Path("/etc/resolv.conf").resolve()
        if resolver.exists():
            system.append(Mount(resolver, resolver))
        mounts = _needed([*system, *room.mounts])
        options: list[tuple[Path, list[str]]] = []
        to_mount: list[str] = []
        for mount in mounts:
            source = mount.source
            way = layering.get(source) if mount.mode in ("layer", "cache") else None
            flags = ["--bind" if mount.mode == "write" else "--ro-bind-try", str(source)]
            if way and (way != "copy" or mount.mode == "layer"):
                layer = _prepare_layer(room.layers, source, way)
                flags = ["--bind", str(layer / "merged")]
                if way == "overlay":
                    flags = ["--overlay-src", str(source), "--overlay", str(layer / "upper"), str(layer / "work")]
                elif way == "mount":
                    to_mount.append(str(layer))
            options.append((mount.target, flags))
        for place in _showing(mounts, (*room.hidden, *map(Path, SYSTEM_SECRETS))):
            options.append((place, ["--tmpfs"] if place.is_dir() else ["--ro-bind", os.devnull]))

        command = [self.program, *ISOLATION]
        if not _shares_the_network(room):
            command.append("--unshare-net")
        for target, flags in sorted(options, key=lambda option: len(option[0].parts)):
            command += [*flags, str(target)]
        command += ["--proc", "/proc", "--dev", "/dev", *last, "--remount-ro", "/", "--chdir", str(room.cwd)]
        if not to_mount:
            return [*command, "--", *argv]
        as_the_owner = ["--unshare-user", "--uid", str(os.getuid()), "--gid", str(os.getgid())]
        # Bubblewrap makes the outer namespace too, since Ubuntu's AppArmor profile for it does not cover `unshare`.
        outer = [self.program, *_MAY_MOUNT, "/bin/sh", "-c", _MOUNT_THEN_RUN, "sh", *to_mount, "--"]
        return [*outer, *command, *as_the_owner, "--", *argv]

    def _trial(self, room: Room, layering: dict[Path, Layering]) -> str | None:
        """What goes wrong when a command starts in this room, if anything."""
        try:
            done = subprocess.run(self._wrap(room, ["/bin/sh", "-c", ":"], layering), capture_output=True, timeout=30)
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        if done.returncode == 0:
            return None
        return done.stderr.decode(errors="replace").strip() or "bwrap failed"


def _shares_the_network(room: Room) -> bool:
    return room.network is not None and room.network.beyond == "everything"


def _on_loopback(handlers: Mapping[int, relay.Handler]) -> dict[tuple[str, int], relay.Handler]:
    return {(address, port): handler for port, handler in handlers.items() for address in relay.LOOPBACK}


def _opening_low_ports(empty: IO[bytes]) -> list[str]:
    """Options that let the sandbox listen below port 1024. Only bubblewrap can set that, as it makes the namespace."""
    os.pwrite(empty.fileno(), b"0\n", 0)
    return ["--file", str(empty.fileno()), "/proc/sys/net/ipv4/ip_unprivileged_port_start"]


def _other_sockets(room: Room) -> list[Path]:
    """The host's Unix sockets, but for those that the owner has let in and those that the sandbox replaces."""
    own = [mount.target for mount in room.mounts if mount.mode == "write" and mount.source == mount.target]
    hidden = (*own, *room.hidden, Path("/dev"))
    reachable = (path for path in listeners.unix_sockets() if os.access(path, os.F_OK))
    return [path for path in reachable if not any(_within(path, folder) for folder in hidden)]


def _names_of(socket: Path) -> set[Path]:
    """The paths by which a program may look for the socket, since /var/run is a link to /run on the host."""
    real = socket.resolve()
    return {real, Path(f"/var{real}")} if _within(real, Path("/run")) else {real}


def remedy(program: str, apparmor_restricts: bool) -> str:
    if not apparmor_restricts:
        return (
            "bubblewrap needs user namespaces. Allow them with: sudo sysctl user.max_user_namespaces=15000\n"
            + _IN_A_CONTAINER
        )
    profile = f"abi <abi/4.0>,\\nprofile bwrap {program} flags=(unconfined) {{\\n  userns,\\n}}\\n"
    return (
        "AppArmor restricts user namespaces, as on Ubuntu 24.04 and later. Allow them for bubblewrap alone:\n"
        f"  printf '{profile}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap\n"
        f"{_IN_A_CONTAINER}\n"
        f"and on its host, run: sudo sysctl kernel.{APPARMOR_SWITCH.name}=0"
    )


@cache
def _layering(sandbox: Bubblewrap, source: Path, near: Path) -> Layering:
    """How to layer this folder. That depends on bubblewrap, the kernel and both file systems, so each way is tried."""
    ways: tuple[Layering, ...] = ("overlay", "mount")
    for way in ways:
        folder = Path(tempfile.mkdtemp(prefix="trial-", dir=near))
        room = Room((Mount(source, Path("/layer"), "layer"),), (), Path("/"), network=None, layers=folder)
        error = sandbox._trial(room, {source: way})
        remove(folder)
        if not error:
            return way
    # The answer is kept, so a folder that is being installed anew must not decide it.
    source.stat()
    return "copy"


def _prepare_layer(layers: Path, source: Path, way: Layering) -> Path:
    layer = layers / hashlib.sha256(bytes(source)).hexdigest()[:12]
    if not layer.exists():
        for name in ("upper", "work", "merged"):
            (layer / name).mkdir(parents=True)
        (layer / "lower").symlink_to(source)
        if way == "copy":
            done = subprocess.run(["cp", "-a", "--reflink=auto", f"{source}/.", layer / "merged"], capture_output=True)
            if done.returncode:
                why = done.stderr.decode(errors="replace").partition("\n")[0]
                raise Refusal(f"{source} could not be copied: {why}.", "If it is being installed, try again later.")
    return layer


def _within(path: Path, folder: Path) -> bool:
    """`is_relative_to` for absolute paths, at a fraction of its cost. Each start asks this hundreds of times."""
    return path.parts[: len(folder.parts)] == folder.parts


def _deepest(mounts: Sequence[Mount], path: Path) -> Mount | None:
    above = [mount for mount in reversed(mounts) if _within(path, mount.target)]
    return max(above, key=lambda mount: len(mount.target.parts), default=None)


def _showing(mounts: Sequence[Mount], paths: Sequence[Path]) -> Iterator[Path]:
    """Every place inside where one of these paths would be seen. A mount of a symbolic link gives it a second one."""
    real = [path.resolve() for path in paths if path.exists()]
    for mount in mounts:
        source = mount.source.resolve()
        places = (mount.target / path.relative_to(source) for path in real if _within(path, source))
        yield from (place for place in places if _deepest(mounts, place) is mount)


def _needed(mounts: list[Mount]) -> list[Mount]:
    """Drop read-only mounts that another already shows: a mount point cannot be made through a symbolic link."""
    kept: list[Mount] = []
    for mount in sorted(mounts, key=lambda mount: (len(mount.target.parts), mount.source != mount.target)):
        above = _deepest(kept, mount.target)
        is_shown = mount.source == mount.target and above is not None and above.source == above.target
        if not (mount.mode == "read" and is_shown):
            kept.append(mount)
    return kept
