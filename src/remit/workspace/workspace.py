"""One checkout, mounted at the repository's own path, with a scratch home and private dependency folders."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from remit.errors import Refusal
from remit.folders import remove
from remit.git import checkout
from remit.git.repo import GitError
from remit.rules import hosts
from remit.sandbox import host
from remit.sandbox.base import Mount, Room
from remit.sandbox.limits import Allowance
from remit.sandbox.process import Ran, Watch
from remit.sandbox.reach import Reach
from remit.store.redaction import REFERENCE
from remit.toolchains import machine
from remit.workspace import histories, kept_checkouts, slots
from remit.workspace.furnishing import Furnishings
from remit.workspace.spec import WorkspaceSpec

INSIDE = Path("/remit")


class Cancelled(Exception):
    """Remit is shutting down, or the job is no longer wanted."""


class SetupFailure(NamedTuple):
    why: str
    ran: Ran


class Workspace:
    def __init__(self, spec: WorkspaceSpec, commit: str, folder: Path, left: slots.Label | None = None) -> None:
        self.left = left
        """Set if this is what an earlier Remit left behind. Nothing is run in it again but the capture."""
        self.spec = spec
        self.commit = commit
        self.folder = folder
        self.checkout = folder / "checkout"
        self.root = spec.repo.root if spec.sandbox.isolates else self.checkout
        self.furnishings = Furnishings(spec, commit, folder, self.root)
        self._shared: list[Mount] = []
        self._is_installing = False
        self.decrypted: list[str] = []
        objects = folder / "objects"
        self._history = histories.of(spec.git, folder.parent)
        self.objects = Mount(objects, INSIDE / "objects" if spec.sandbox.isolates else objects)
        if left:
            if kept_checkouts.is_marked(folder) and not self._can_overlay():
                raise Refusal(
                    f"An interrupted seat's files are in an overlay in {folder}, which this sandbox cannot mount.",
                    "Go on with the sandbox that it had, or remove that folder to do without them.",
                )
            if not objects.exists():
                self._history.show(commit, objects)
            return
        for name in ("home", "tmp", "layers"):
            (folder / name).mkdir()
        self._check_out()
        self.furnishings.install()
        if spec.sandbox.confines and not spec.sandbox.isolates:
            host.link_into(folder / "home", spec.home, spec.mounts)

    def _check_out(self) -> None:
        spec = self.spec
        spec.pin(self.commit)
        kept_checkouts.take(spec.repo, self.folder)
        create = partial(checkout.create, spec.likeness, self.commit, self.checkout, self.objects.target)
        reused = False
        # A power cut can damage a spare.
        with suppress(GitError, OSError):
            if checkout.can_become(spec.likeness, self.commit, self.checkout):
                create()
                reused = True
        if not reused:
            remove(self.checkout)
            create()
        self._history.show(self.commit, self.objects.source)
        self._history.add_tags(spec.tags, self.checkout, self.objects.source)
        if spec.settings.project.decrypt:
            self.decrypted = checkout.decrypt(spec.git, self.commit, self.checkout, spec.settings.project.decrypt)
        if (
            checkout.file_count(self.checkout) >= kept_checkouts.LEAST_FILES
            and not self.decrypted
            and self._can_overlay()
        ):
            kept_checkouts.mark(spec.repo, self.folder)

    def show_objects(self, names: Iterable[str]) -> None:
        """Lets the checkout's git read these commits or trees, beside the history of its own commit."""
        self._history.add(self.commit, filter(self.spec.repo.has_object, names), self.objects.source)

    def _can_overlay(self) -> bool:
        return self.spec.sandbox.overlays(self.checkout, self.folder / "layers")

    @property
    def files(self) -> Mount:
        """The checkout as a sandbox has it. With a layer, what the sandbox writes is not in `checkout`."""
        return Mount(self.checkout, self.root, "layer" if kept_checkouts.is_marked(self.folder) else "write")

    @property
    def is_prepared(self) -> bool:
        return self.spec.preparation(self.commit).is_needed

    @property
    def scratch_folders(self) -> list[Mount]:
        return [
            Mount(self.folder / "tmp", Path("/tmp"), "write"),
            Mount(self.folder / "tmp", Path("/var/tmp"), "write"),
            Mount(self.folder / "home", self._home, "write"),
        ]

    def show(self, mounts: Iterable[Mount]) -> None:
        """Adds mounts for every command from now on."""
        self._shared += mounts

    def share(self, name: str, *, writable: bool) -> tuple[Path, Path]:
        """A new folder outside the checkout: its path on the host, and as seen inside."""
        name = f"{name}-{len(list(self.folder.glob(f'{name}-*')))}"
        outside = self.folder / name
        outside.mkdir()
        inside = INSIDE / name if self.spec.sandbox.isolates else outside
        self._shared.append(Mount(outside, inside, "write" if writable else "read"))
        return outside, inside

    @contextmanager
    def sharing_for_a_while(self) -> Iterator[None]:
        """The folders that are shared meanwhile are removed at the end."""
        before = len(self._shared)
        yield
        for mount in self._shared[before:]:
            remove(mount.source)
        del self._shared[before:]

    @property
    def writable_folders(self) -> list[Path]:
        """Where what a command writes ends up, but for dependency folders and build caches."""
        files = self.folder / "layers" if kept_checkouts.is_marked(self.folder) else self.checkout
        return [files, self.folder / "home", self.folder / "tmp"]

    def run(
        self,
        argv: Sequence[str],
        watch: Watch,
        *,
        network: Reach | None = None,
        env: Mapping[str, str] = {},
        read: Iterable[Path] = (),
        stdin: bytes = b"",
        sealed: bool = False,
    ) -> Ran:
        """Runs a program in the sandbox.

        A `sealed` one reaches none of the owner's services, and can write to none of their folders.
        """
        spec = self.spec
        owners = [replace(mount, mode="read") if sealed and mount.mode == "write" else mount for mount in spec.mounts]
        layered = [layer.target for layer in self.furnishings.layers]
        programs = [Mount(path, path) for path in read if not any(map(path.is_relative_to, layered))]
        mounts = [
            *self.scratch_folders,
            *(mount for mount in owners if mount.target not in layered),
            *programs,
            self.files,
            self.objects,
            *self.furnishings.layers,
            *([] if spec.sandbox.isolates else spec.linked_environments),
            *self.furnishings.mounts,
            *self._shared,
            *(self._credentials if self._is_installing else []),
        ]
        over = (mount.target for mount in (*spec.mounts, *programs))
        self.furnishings.foreign += [path.relative_to(self.root) for path in over if self.root in path.parents]
        env = {**self._variables(network is not None), **env}
        watch = replace(watch, allowance=Allowance.of(spec.settings.limits, self.folder))
        return self.enter(mounts, argv, watch, network=network, env=env, stdin=stdin, sealed=sealed)

    def enter(
        self,
        mounts: Sequence[Mount],
        argv: Sequence[str],
        watch: Watch,
        *,
        env: Mapping[str, str],
        network: Reach | None = None,
        stdin: bytes = b"",
        sealed: bool = False,
    ) -> Ran:
        spec = self.spec
        hidden = [slots.state_folder(), spec.repo.common, *spec.private_in_neighbours]
        hidden += [] if spec.sandbox.isolates else [spec.repo.root]
        room = Room(tuple(mounts), tuple(hidden), self.root, network, self.folder / "layers")
        if not sealed:
            services = spec.settings.project.services
            may_listen = spec.settings.sandbox.check_network
            room = replace(room, services=services, may_listen=may_listen, on_attempt=spec.on_attempt)
        return spec.sandbox.run(room, argv, env, stdin, watch)

    def shell(self, script: str, seconds: float, *, network: Reach | None = None, env: Mapping[str, str] = {}) -> Ran:
        """Run a command of a check. It has no agent's key, and by default no network."""
        if reference := REFERENCE.search(script):
            raise Refusal(f"A command was not run, since it holds {reference[0]} in the place of a secret.")
        outside, inside = self.share("script", writable=False)
        (outside / "script").write_text(script.replace("\r\n", "\n") + "\n")
        (outside / "script").chmod(0o755)
        shell = shutil.which("bash", path=os.defpath) or "/bin/sh"
        argv = [str(inside / "script")] if script.startswith("#!") else [shell, str(inside / "script")]
        if network is None and self.spec.settings.sandbox.check_network:
            network = self.spec.reach(beyond="everything")
        ci = {"CI": self.spec.settings.project.env.get("CI", "true")}
        ran = self.run(argv, Watch(seconds, self.spec.cancelled), network=network, env={**ci, **env})
        if ran.ending == "cancelled":
            raise Cancelled
        return ran

    def shell_after_setup(self, script: str, seconds: float, env: Mapping[str, str] = {}) -> Ran:
        failed = self.set_up()
        return failed.ran if failed else self.shell(script, seconds, env=env)

    def set_up(self) -> SetupFailure | None:
        """Installs what the commit needs, and builds what its tests load."""
        if self.left:
            return None
        preparation = self.spec.preparation(self.commit)
        seconds = self.spec.settings.limits.check_seconds
        if preparation.install and (ran := self._install(preparation.install, seconds)).code != 0:
            return SetupFailure(f"the setup command `{preparation.install}` failed", ran)
        run = self._download if preparation.runs_scripts else self.shell
        if preparation.build and (ran := run(preparation.build, seconds)).code != 0:
            return SetupFailure(f"the build `{preparation.build}` failed", ran)
        return None

    def _install(self, command: str, seconds: float) -> Ran:
        """Runs the install command, the only one that sees the owner's credentials for their registries."""
        spec = self.spec
        if spec.sandbox.confines and not spec.sandbox.isolates:
            host.link_into(self.folder / "home", spec.home, spec.credentials)
        self.furnishings.foreign += [
            mount.target.relative_to(self.root) for mount in self._credentials if self.root in mount.target.parents
        ]
        self._is_installing = True
        try:
            return self._download(command, seconds, {**spec.registry_variables, "UV_NO_SYNC": "0"})
        finally:
            self._is_installing = False

    def _download(self, command: str, seconds: float, env: Mapping[str, str] = {}) -> Ran:
        """Runs a command with the network, and adds the hosts that it was refused to its output."""
        refused: list[str] = []
        ran = self.shell(command, seconds, network=replace(self.spec.reach(), on_refusal=refused.append), env=env)
        for entry in dict.fromkeys(refused[: hosts.MOST_SHOWN]):
            self.spec.on_refusal(entry)
            ran = replace(ran, output=f"{ran.output}\n{self.spec.settings.refusal_of(entry)}")
        return ran

    @property
    def _credentials(self) -> list[Mount]:
        """The credentials that this sandbox can show. Those in the owner's tree need a checkout at the same path."""
        return [
            mount
            for mount in self.spec.credentials
            if self.spec.sandbox.isolates or self.spec.repo.root not in mount.target.parents
        ]

    @property
    def _home(self) -> Path:
        """The scratch home. If it can be, it is at the owner's own path, where version managers look for toolchains."""
        if not self.spec.sandbox.isolates:
            return self.folder / "home"
        usable = self.spec.home not in (Path("/"), Path("/tmp"), self.spec.repo.root)
        return self.spec.home if usable else INSIDE / "home"

    def _variables(self, network: bool) -> dict[str, str]:
        spec = self.spec
        found = machine.variables(os.environ, network) | self.furnishings.cache_variables
        path = [spec.moved(folder, self.root) for folder in host.search_path(os.environ)]
        tmp = Path("/tmp") if spec.sandbox.isolates else self.folder / "tmp"
        environment = tmp / "environment" if self.furnishings.has_a_new_environment else spec.environment
        if environment:
            path.insert(0, environment / "bin")
            is_conda = (environment / "conda-meta").is_dir()
            found |= dict.fromkeys(
                ("CONDA_PREFIX" if is_conda else "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"), str(environment)
            )
        elif spec.settings.project.setup:
            path.insert(0, self.root / ".venv/bin")
        if environment or spec.settings.project.setup:
            # `uv run` would otherwise rebuild the project first, which needs the network.
            found["UV_NO_SYNC"] = "1"
        if ahead := spec.python_path(self.root):
            found["PYTHONPATH"] = os.pathsep.join(map(str, ahead))
        if "NODE_PATH" in found:
            found["NODE_PATH"] = os.pathsep.join(
                str(spec.moved(folder, self.root)) for folder in host.search_path(found, "NODE_PATH")
            )
        # The owner has trusted their own repository, and mise keeps that where no checkout can see it.
        found["MISE_TRUSTED_CONFIG_PATHS"] = "/"
        return {
            **found,
            "PATH": os.pathsep.join(map(str, path)),
            "HOME": str(self._home if spec.sandbox.confines else spec.home),
            # On macOS, Claude Code ignores the first and would use /tmp, which srt denies.
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(tmp)),
            "TERM": "dumb",
            **spec.settings.project.env,
            "REMIT_SLOT": self.folder.name,
        }


@contextmanager
def workspace(spec: WorkspaceSpec, commit: str) -> Iterator[Workspace]:
    with slots.slot() as folder:
        yield Workspace(spec, commit, folder)
        slots.require_space()
