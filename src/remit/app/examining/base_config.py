"""A change does not write the configuration or the charters that it is judged under."""

import os
from collections.abc import Iterable
from pathlib import Path

from remit.app.starting.preflight import Line, Say
from remit.charter import files
from remit.git.ranges import Range
from remit.git.repo import Repo
from remit.rules.settings import Settings
from remit.rules.values import Change


def is_touched(repo: Repo, change: Change, chosen: Path | None) -> bool:
    """Whether the change edits the configuration or a charter, also through a link or in another letter case."""
    names = (files.CONFIG, files.STANDARDS, files.CHARTERS, *map(str, (repo.root / files.CHARTERS).glob("*")))
    if _touches(repo, change, names):
        return True
    # A gate of the owner's may keep its charter anywhere.
    tree = files.working_tree(repo.root)
    charters = []

    def read(name: str) -> str | None:
        charters.append(name)
        return tree.read(name)

    files.read_settings(repo.root, chosen, files.Source(read, tree.names))
    return _touches(repo, change, charters)


def _touches(repo: Repo, change: Change, names: Iterable[str]) -> bool:
    real_paths = {os.path.realpath(repo.root / name) for name in names}
    for path in change.files:
        if f"{path.lower()}/".startswith(".remit/"):
            return True
        if any((repo.root / path).is_relative_to(real_path) for real_path in real_paths):
            return True
    return False


def settings(repo: Repo, span: Range, chosen: Path | None, say: Say) -> Settings:
    """The settings as the base has them, with any files that the owner has not committed."""
    committed = set(map(str.lower, repo.files(span.head)))
    tree = files.working_tree(repo.root)

    def is_owners_own(name: str) -> bool:
        """Whether the file is neither committed nor behind a link, so that the change cannot have brought it."""
        path = repo.root / name
        return os.path.realpath(path) == os.path.normpath(path) and os.path.normpath(name).lower() not in committed

    def read(name: str) -> str | None:
        text = _following_links(repo, span.base, os.path.normpath(name))
        return tree.read(name) if text is None and is_owners_own(name) else text

    names = {Path(path).name for path in repo.files(span.base) if Path(path).parent == Path(files.CHARTERS)}
    names |= {name for name in tree.names if is_owners_own(f"{files.CHARTERS}/{name}")}
    source = files.Source(read, tuple(names))
    text = _following_links(repo, span.base, files.CONFIG)
    if chosen or (text is None and is_owners_own(files.CONFIG)):
        return files.read_settings(repo.root, chosen, source)
    say(Line("Config", "the change touches .remit/, so the base's copy holds"))
    return files.parse_settings(text or "", f"{files.CONFIG} of the base", source)


def _following_links(repo: Repo, commit: str, path: str) -> str | None:
    if path.startswith(("/", "../")):
        return None
    output = repo.raw("cat-file", "--batch", "--follow-symlinks", stdin=os.fsencode(f"{commit}:{path}\n"))
    header, _, content = output.partition(b"\n")
    is_file = header.split()[1] == b"blob"
    return content[:-1].decode("utf-8-sig", errors="replace").replace("\r\n", "\n") if is_file else None
