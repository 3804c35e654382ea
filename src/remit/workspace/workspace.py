"""One checkout, mounted at the repository's own path, with a scratch home and private dependency folders."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from remit.errors import Refusal
from remit.git import checkout
from remit.git.repo import GitError
from remit.sandbox import host
from remit.sandbox.base import Mount, Room
from remit.sandbox.folders import remove
from remit.sandbox.process import Ran, Watch
from remit.store.redaction import REFERENCE
from remit.workspace import dependencies, slots, spares
from remit.workspace.site import Site

INSIDE = Path("/remit")


class Cancelled(Exception):
    """Remit is shutting down, or the job is no longer wanted."""


class Workspace:
    def __init__(self, site: Site, commit: str, folder: Path, left: slots.Label | None = None) -> None:
        self.left = left
        """Set if this is what an earlier Remit left behind. Nothing is run in it again but the capture."""
        self.site, self.commit, self.folder = site, commit, folder
        self.checkout = folder / "checkout"
        self.root = site.repo.root if site.sandbox.isolates else self.checkout
        self.foreign: list[Path] = [*site.dependency_folders, *site.copies]
        """What Remit put into the checkout, which must not become part of a change."""
        self._shared: list[Mount] = []
        self._layers: list[Mount] = []
        objects = site.repo.common / "objects"
        self.objects = Mount(objects, INSIDE / "objects" if site.sandbox.isolates else objects)
        if left:
            if spares.is_marked(folder) and not self._can_overlay():
                raise Refusal(
                    f"An interrupted seat's files are in an overlay in {folder}, which this sandbox cannot mount.",
                    "Go on with the sandbox that it had, or remove that folder to do without them.",
                )
            return
        for name in ("home", "tmp", "layers"):
            (folder / name).mkdir()
        self._check_out()
        self._furnish()
        if site.sandbox.confines and not site.sandbox.isolates:
            host.link_into(folder / "home", site.home, site.mounts)

    def _check_out(self) -> None:
        site = self.site
        site.pin(self.commit)
        spares.take(site.repo, self.folder)
        create = partial(checkout.create, site.repo, self.commit, self.checkout, self.objects.target, tags=site.tags)
        reused = False
        # A power cut can damage a spare.
        with suppress(GitError, OSError):
            if checkout.can_become(site.repo, self.commit, self.checkout):
                create()
                reused = True
        if not reused:
            remove(self.checkout)
            create()
        if checkout.file_count(self.checkout) >= spares.LEAST_FILES and self._can_overlay():
            spares.mark(site.repo, self.folder)

    def _can_overlay(self) -> bool:
        return self.site.sandbox.overlays(self.checkout, self.folder / "layers")

    @property
    def files(self) -> Mount:
        """The checkout as a sandbox has it. With a layer, what the sandbox writes is not in `checkout`."""
        return Mount(self.checkout, self.root, "layer" if spares.is_marked(self.folder) else "write")

    def _furnish(self) -> None:
        site = self.site
        for path in self.foreign:
            source, place = (site.repo.root / path).resolve(), self.checkout / path
            # A tracked symbolic link on the way could lead out of the checkout.
            if place.resolve() != place or (place.exists() and not (path in site.copies and place.is_dir())):
                continue
            place.parent.mkdir(parents=True, exist_ok=True)
            if path in site.dependency_folders and site.sandbox.isolates:
                place.mkdir()
                self._layers.append(Mount(source, self.root / path, "layer"))
            elif dependencies.is_environment(source):
                place.symlink_to(source)
            elif source.is_dir():
                _copy_missing(source, place)
            else:
                shutil.copy2(source, place)

    def share(self, name: str, *, writable: bool) -> tuple[Path, Path]:
        """A new folder outside the checkout: its path on the host, and as seen inside."""
        name = f"{name}-{len(list(self.folder.glob(f'{name}-*')))}"
        outside = self.folder / name
        outside.mkdir()
        inside = INSIDE / name if self.site.sandbox.isolates else outside
        self._shared.append(Mount(outside, inside, "write" if writable else "read"))
        return outside, inside

    def run(
        self,
        argv: Sequence[str],
        watch: Watch,
        *,
        network: bool,
        env: Mapping[str, str] = {},
        read: Iterable[Path] = (),
        servers: Sequence[str] = (),
        stdin: bytes = b"",
    ) -> Ran:
        site = self.site
        layered = [layer.target for layer in self._layers]
        programs = [Mount(path, path) for path in read if not any(map(path.is_relative_to, layered))]
        mounts = [
            Mount(self.folder / "tmp", Path("/tmp"), "write"),
            Mount(self.folder / "home", self._home, "write"),
            *site.mounts,
            *programs,
            self.files,
            self.objects,
            *self._layers,
            *([] if site.sandbox.isolates else site.linked_environments),
            *self._shared,
        ]
        over = (mount.target for mount in (*site.mounts, *programs))
        self.foreign += [path.relative_to(self.root) for path in over if self.root in path.parents]
        env = {**self._variables(network), **env}
        return self.enter(mounts, argv, watch, network=network, env=env, servers=servers, stdin=stdin)

    def enter(
        self,
        mounts: Sequence[Mount],
        argv: Sequence[str],
        watch: Watch,
        *,
        network: bool,
        env: Mapping[str, str],
        servers: Sequence[str] = (),
        stdin: bytes = b"",
    ) -> Ran:
        site = self.site
        hidden = (slots.state_folder(), site.repo.common, *([] if site.sandbox.isolates else [site.repo.root]))
        room = Room(tuple(mounts), hidden, self.root, network, self.folder / "layers", (*site.domains, *servers))
        return site.sandbox.run(room, argv, env, stdin, watch)

    def shell(self, script: str, seconds: float, *, network: bool | None = None, env: Mapping[str, str] = {}) -> Ran:
        """Run a command of a check. It has no agent's key, and by default no network."""
        if reference := REFERENCE.search(script):
            raise Refusal(f"A command was not run, since it holds {reference[0]} in the place of a secret.")
        outside, inside = self.share("script", writable=False)
        (outside / "script").write_text(script.replace("\r\n", "\n") + "\n")
        (outside / "script").chmod(0o755)
        shell = shutil.which("bash", path=os.defpath) or "/bin/sh"
        argv = [str(inside / "script")] if script.startswith("#!") else [shell, str(inside / "script")]
        network = self.site.settings.sandbox.check_network if network is None else network
        ran = self.run(argv, Watch(seconds, self.site.cancelled), network=network, env={"CI": "true", **env})
        if ran.ending == "cancelled":
            raise Cancelled
        return ran

    def set_up(self) -> Ran | None:
        """Run the setup command, if there is one. Returns only a run that failed."""
        command = self.site.setup_for(self.commit)
        if command is None or self.left:
            return None
        ran = self.shell(command, self.site.settings.limits.check_seconds, network=True, env={"UV_NO_SYNC": "0"})
        return None if ran.code == 0 else ran

    @property
    def _home(self) -> Path:
        """If it can be, at the owner's own path, where version managers look for their toolchains."""
        if not self.site.sandbox.isolates:
            return self.folder / "home"
        usable = self.site.home not in (Path("/"), Path("/tmp"), self.site.repo.root)
        return self.site.home if usable else INSIDE / "home"

    def _variables(self, network: bool) -> dict[str, str]:
        site, isolates = self.site, self.site.sandbox.isolates
        found = host.variables(os.environ, network)
        path = [site.moved(folder, self.root) for folder in host.search_path(os.environ)]
        if site.environment:
            path.insert(0, site.environment / "bin")
            found["VIRTUAL_ENV"] = str(site.environment)
            # `uv run` would otherwise rebuild the project first, which needs the network.
            found["UV_NO_SYNC"] = "1"
        elif site.settings.project.setup:
            path.insert(0, self.root / ".venv/bin")
            found["UV_NO_SYNC"] = "1"
        if not isolates and (ahead := site.python_path(self.root)):
            found["PYTHONPATH"] = os.pathsep.join(map(str, ahead))
        return {
            **found,
            "PATH": os.pathsep.join(map(str, path)),
            "HOME": str(self._home if site.sandbox.confines else site.home),
            "TMPDIR": "/tmp" if isolates else str(self.folder / "tmp"),
            "TERM": "dumb",
            **site.settings.project.env,
            "REMIT_SLOT": self.folder.name,
        }


def _copy_missing(source: Path, place: Path) -> None:
    """Copy a folder without writing over, or through, anything that the commit has there."""
    if not place.exists():
        shutil.copytree(source, place, symlinks=True)
        return
    for child in source.iterdir():
        if (place / child.name).is_symlink() or (place / child.name).is_file():
            continue
        if child.is_dir():
            _copy_missing(child, place / child.name)
        elif not (place / child.name).exists():
            shutil.copy2(child, place / child.name)


@contextmanager
def workspace(site: Site, commit: str) -> Iterator[Workspace]:
    with slots.slot() as folder:
        yield Workspace(site, commit, folder)
        slots.require_space()
