"""A scratch working tree in which the owner's own git, with their attributes and filters, reads and writes files.

Only Remit writes there, so it holds nothing but plain files and links.
"""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from remit.git.configuration import Configuration, Filter
from remit.git.repo import GitError, listing, run_git
from remit.rules.text import one_line

SECONDS = 600

# Whatever the owner's own disk or working tree cannot hold, this one can.
_WHOLE = {
    "core.fileMode": "true", "core.symlinks": "true", "core.ignoreCase": "false", "core.sparseCheckout": "false",
    "core.splitIndex": "false", "core.untrackedCache": "false", "core.ignoreStat": "false", "index.sparse": "false",
}  # fmt: skip
# A filter may be a script in the owner's tree, and may ask git where its keys are.
_AS_FOR_THE_OWNER = 'unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd "$REMIT_ROOT" || exit; '
_CONVERSIONS = ("filter", "text", "eol", "ident", "working-tree-encoding")
_LFS = Filter(process="git-lfs filter-process")


@dataclass(frozen=True)
class Scratch:
    configuration: Configuration
    folder: Path

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @cached_property
    def filters(self) -> dict[str, Filter]:
        """The filters that the owner's git can run, by name."""
        return ({"lfs": _LFS} if shutil.which("git-lfs") else {}) | self.configuration.filters

    @property
    def own_filters(self) -> set[str]:
        """The names of all filters but LFS, which hides nothing."""
        return self.filters.keys() - {"lfs"}

    def git(self, *args: str, stdin: bytes = b"", filtered: bool = True) -> bytes:
        """Every filter is required: git would store the plain text if an optional one failed."""
        settings = dict(_WHOLE)
        for name, commands in self.filters.items():
            settings[f"filter.{name}.required"] = "true" if filtered else "false"
            for kind, command in commands._asdict().items():
                if command or kind != "process":
                    settings[f"filter.{name}.{kind}"] = _AS_FOR_THE_OWNER + (command or "cat") if filtered else ""
        repo = self.configuration.repo
        env = {f"REMIT_SETTING_{number}": value for number, value in enumerate(settings.values())}
        options = [f"--config-env={key}={variable}" for key, variable in zip(settings, env, strict=True)]
        env |= {
            "GIT_DIR": str(repo.own_folder),
            "GIT_WORK_TREE": str(self.files),
            "GIT_INDEX_FILE": str(self.folder / "index"),
            "GIT_LFS_SKIP_SMUDGE": "1",
            "REMIT_ROOT": str(repo.folder),
        }
        return run_git(self.files, *options, *args, stdin=stdin, env=env, seconds=SECONDS).stdout

    def attributes_of(self, paths: Collection[str], *, cached: bool = False) -> dict[str, dict[str, str]]:
        """The attributes that say how each file is stored. With `cached`, no edited `.gitattributes` counts."""
        command = ("check-attr", "--cached" if cached else "--no-cached", "-z", "--stdin", *_CONVERSIONS)
        fields = os.fsdecode(self.git(*command, stdin=listing(paths)) if paths else b"").split("\0")
        found: dict[str, dict[str, str]] = {}
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
            found.setdefault(path, {})[name] = value
        return found

    def filter_of(self, paths: Collection[str], *, cached: bool = False) -> dict[str, str]:
        """The name of each file's filter, if it has one, whether or not the owner has configured it."""
        found = {path: attributes["filter"] for path, attributes in self.attributes_of(paths, cached=cached).items()}
        return {path: name for path, name in found.items() if name not in ("unspecified", "unset", "set", "")}

    def write_out(self, paths: Collection[str], *, filtered: bool) -> dict[str, Path]:
        """Writes the files as a checkout would hold them. A later call may replace them."""
        place = self.folder / ("filtered" if filtered else "unfiltered")
        if paths:
            command = ("checkout-index", "--force", f"--prefix={place}/", "-z", "--stdin")
            self.git(*command, stdin=listing(paths), filtered=filtered)
        return {path: place / path for path in paths}

    def remove(self, paths: Collection[str]) -> None:
        if paths:
            self.git("update-index", "--force-remove", "-z", "--stdin", stdin=listing(paths))

    def add(self, paths: Sequence[str]) -> dict[str, str]:
        """Stages the files, and returns git's reason for each that it refuses."""
        try:
            if paths:
                self.git("update-index", "--add", "--replace", "-z", "--stdin", stdin=listing(paths))
        except GitError as error:
            if len(paths) == 1:
                return {paths[0]: one_line(str(error).partition("failed: ")[2] or str(error), 300)}
            middle = len(paths) // 2
            return self.add(paths[:middle]) | self.add(paths[middle:])
        return {}

    def tree(self) -> str:
        return self.git("write-tree", "--missing-ok").decode().strip()


@contextmanager
def scratch(configuration: Configuration, commit: str, near: Path | None = None) -> Iterator[Scratch]:
    """Yields a temporary working tree whose index holds the commit, and which has no files yet."""
    with tempfile.TemporaryDirectory(dir=near) as folder:
        found = Scratch(configuration, Path(folder))
        found.files.mkdir()
        found.git("read-tree", commit)
        yield found
