"""What a checkout gets from its owner beside the commit: dependencies, copied files, tool settings and build caches."""

from pathlib import Path

from remit import folders
from remit.sandbox.base import Mount
from remit.toolchains import machine
from remit.toolchains.base import BuildCache
from remit.toolchains.python.environments import is_environment
from remit.workspace import warm
from remit.workspace.spec import WorkspaceSpec


class Furnishings:
    """Files are written into the workspace's folder. The rest is listed here, for each sandbox to mount."""

    def __init__(self, spec: WorkspaceSpec, commit: str, folder: Path, root: Path) -> None:
        """`root` is the checkout as a sandbox sees it."""
        self._spec = spec
        self._commit = commit
        self._folder = folder
        self._root = root
        self.foreign: list[Path] = [*spec.dependency_folders, *spec.copies]
        """What Remit put into the checkout, which must not become part of a change."""
        self.layers: list[Mount] = []
        """The owner's dependency folders, each under a private layer."""
        self.mounts: list[Mount] = []
        self.cache_variables: dict[str, str] = {}
        self.cold_caches: dict[Path, Path] = {}
        """Each empty build cache, with where it would be kept."""

    def install(self) -> None:
        for path in self.foreign:
            self._bring(path)
        self._layer_an_outside_environment()
        self._write_tool_settings()
        for cache in self._spec.build_caches:
            self._warm(cache)

    @property
    def has_a_new_environment(self) -> bool:
        """New Python packages go into a private layer over the owner's environment, where there can be one."""
        has_a_layer = self._spec.sandbox.isolates and self._spec.environment is not None
        return self._spec.preparation(self._commit).renews_python and not has_a_layer

    def keep_build_caches(self) -> None:
        """Call this last, and only where nothing but the owner's own code has run."""
        for built, place in self.cold_caches.items():
            warm.keep(built, place)

    def _bring(self, path: Path) -> None:
        spec = self._spec
        source = (spec.repo.root / path).resolve()
        place = self._folder / "checkout" / path
        # A tracked symbolic link on the way could lead out of the checkout.
        if place.resolve() != place or (place.exists() and not (path in spec.copies and place.is_dir())):
            return
        place.parent.mkdir(parents=True, exist_ok=True)
        if path in spec.dependency_folders and spec.sandbox.isolates:
            place.mkdir()
            self.layers.append(Mount(source, self._root / path, "layer"))
        elif is_environment(source) and self.has_a_new_environment:
            return
        elif is_environment(source) or path.name == ".pixi":
            place.symlink_to(source)
        elif path.name in machine.VERSION_FILES:
            place.write_text(machine.without_secrets(source, source.read_text(errors="replace")))
        else:
            _copy_missing(source, place)

    def _layer_an_outside_environment(self) -> None:
        """So that a set-up can install into an environment that is not in the repository."""
        spec = self._spec
        if not spec.environment or not spec.sandbox.isolates:
            return
        environment = spec.environment.resolve()
        if not environment.is_relative_to(spec.repo.root) and spec.preparation(self._commit).is_needed:
            self.layers.append(Mount(environment, environment, "layer"))

    def _write_tool_settings(self) -> None:
        spec = self._spec
        for number, (place, text) in enumerate(spec.tool_settings.items()):
            is_in_the_home = place.is_relative_to(spec.home)
            if is_in_the_home:
                file = self._folder / "home" / place.relative_to(spec.home)
            else:
                file = self._folder / f"settings-{number}"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            if spec.sandbox.isolates and not is_in_the_home:
                self.mounts.append(Mount(file, place))

    def _warm(self, cache: BuildCache) -> None:
        sandbox = self._spec.sandbox
        kept = warm.kept(self._spec.repo, cache, self._folder.parent)
        is_built = cache.place.is_dir() and any(cache.place.iterdir())
        source = cache.place if is_built and sandbox.overlays(cache.place, self._folder / "layers") else kept
        own = self._folder / cache.variable
        if source.exists() and not sandbox.isolates:
            folders.copy(source, own)
        elif not source.exists():
            own.mkdir()
            self.cold_caches[own] = kept
        # At the owner's path, which a build records and a test may rely on.
        place = cache.place if sandbox.isolates else own
        self.mounts.append(Mount(own, place, "write") if own.exists() else Mount(source, place, "layer"))
        self.cache_variables[cache.variable] = str(place)
        if place.is_relative_to(self._root):
            self.foreign.append(place.relative_to(self._root))


def _copy_missing(source: Path, place: Path) -> None:
    """Copies without writing over, or through, anything that the commit has there."""
    if place.is_symlink() or place.is_file():
        return
    if not place.exists():
        folders.copy(source, place)
    elif source.is_dir():
        for child in folders.matching(source, "*"):
            _copy_missing(child, place / child.name)
