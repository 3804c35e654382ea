"""Storing edited files as the owner's `git add` would, and refusing what must not be stored."""

import filecmp
import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from remit.errors import Refusal
from remit.git import changes, lines
from remit.git.changes import ABSENT
from remit.git.configuration import Configuration
from remit.git.scratch import Scratch, scratch
from remit.rules import paths
from remit.rules.values import Change

_KEEPS_SECRETS = re.compile(r"crypt|secret|sops|vault|gpg|seal|scramble|\bage\b|agenix", re.I)
_WORD = re.compile(r"[\w./-]+")


@dataclass
class Stored:
    tree: str = ""
    refused: dict[str, str] = field(default_factory=dict)
    """Why, by path."""


def is_attributes(path: str) -> bool:
    return posixpath.basename(path).lower() == ".gitattributes"


def decrypted(place: Scratch, commit: str, patterns: Sequence[str]) -> dict[str, Path]:
    """The files that the owner lets seats read, as their filter gives them."""
    tracked = changes.entries(place.configuration.repo, commit) if patterns else {}
    named = [path for path in tracked if lines.is_file(tracked[path].mode) and paths.covers(patterns, path)]
    filters = place.filter_of(named, cached=True)
    return place.write_out([path for path in filters if filters[path] in place.own_filters], filtered=True)


def hidden(configuration: Configuration, commit: str, files: Collection[str]) -> set[str]:
    """Picks the files that a checkout holds in another form than the owner's filter gives."""
    if not (files and configuration.filters.keys() - {"lfs"}):
        return set()
    with scratch(configuration, commit) as place:
        filtered = [path for path, name in place.filter_of(files, cached=True).items() if name in place.own_filters]
        stored = place.write_out(filtered, filtered=False)
        plain = place.write_out(filtered, filtered=True)
        return {path for path in filtered if not filecmp.cmp(stored[path], plain[path], shallow=False)}


@dataclass
class Storing:
    """Stages written files as the owner's git would.

    They must be in `place.files`, and its index must still hold `commit`.
    """

    place: Scratch
    commit: str
    written: Collection[str]
    deleted: Collection[str]
    is_shown_plain: Callable[[str], bool]
    """Whether whoever wrote the file had the text that the owner's filter gives, and not what git stores."""

    def store(self) -> Stored:
        place = self.place
        stored = Stored()
        rules = [path for path in (*self.written, *self.deleted) if is_attributes(path)]
        watched = {*self.written, *(self._files - set(self.deleted) if rules else ())}
        before = place.filter_of(watched, cached=True)
        stored.refused |= self._unreadable(before) | self._programs_of_filters()
        place.remove([path for path in self.deleted if path not in stored.refused])
        if rules and self._lifts_a_filter(rules, before):
            stored.refused |= dict.fromkeys(rules, "only the owner may take files out of their git filter")
            self._put_back(rules)
        stored.refused |= self._lacking_their_filter()
        stored.refused |= place.add([path for path in self.written if path not in stored.refused])
        stored.tree = place.tree()
        return stored

    @cached_property
    def _files(self) -> set[str]:
        return set(self.place.configuration.repo.files(self.commit))

    def _unreadable(self, filters: Mapping[str, str]) -> dict[str, str]:
        """Refuses edits of files that were seen only as git stores them, which would destroy the owner's text."""
        place = self.place
        old = [path for path in self.written if path in self._files and filters.get(path) in place.filters]
        unseen = [path for path in old if not self.is_shown_plain(path) or filters[path] == "lfs"]
        as_stored = place.write_out(unseen, filtered=False)
        for_the_owner = place.write_out([path for path in unseen if filters[path] != "lfs"], filtered=True)
        refused = {}
        for path, file in as_stored.items():
            new = place.files / path
            if file.is_symlink() or new.is_symlink():
                continue
            if filters[path] == "lfs" and _starts_with(new, b"version https://git-lfs"):
                refused[path] = "it is only a pointer to a file that the owner has not downloaded"
            elif filters[path] != "lfs":
                stored = file.read_bytes()
                plain = for_the_owner[path].read_bytes()
                if stored != plain and (self._is_the_owners(path) or _is_edited(stored, plain, new.read_bytes())):
                    refused[path] = f"the git filter {filters[path]} hides its text, unless the owner sets decrypt"
        return refused

    def _is_the_owners(self, path: str) -> bool:
        """Whether the file was there before the change. One that the change itself has added can be written anew."""
        repo = self.place.configuration.repo
        return path in repo.files(changes.base_of(repo, self.commit))

    def _programs_of_filters(self) -> dict[str, str]:
        """Refuses edits of the filters' own programs, which a landing makes git run on the owner's machine."""
        root = f"{self.place.configuration.repo.root}/"
        commands = " ".join(
            command.replace(root, "") for git_filter in self.place.filters.values() for command in git_filter
        )
        named = {paths.tidy(word) for word in _WORD.findall(commands)}
        edited = (path for path in (*self.written, *self.deleted) if path in named and path in self._files)
        return dict.fromkeys(edited, "only the owner may change the program of their git filter")

    def _lifts_a_filter(self, rules: Sequence[str], before: Mapping[str, str]) -> bool:
        """Whether the new rules take a filter off any file, even one that a later change would add."""
        guarded = {path: name for path, name in before.items() if self._guards(name)}
        after = self.place.filter_of(guarded)
        if any(after.get(path) != name for path, name in guarded.items()):
            return True
        for path in rules:
            old = set((self.place.configuration.repo.read(self.commit, path) or "").splitlines())
            file = self.place.files / path
            is_there = path in self.written and not file.is_symlink()
            new = set(file.read_text(errors="replace").splitlines() if is_there else ())
            if any(map(self._guards, re.findall(r"\sfilter=(\S+)", "\n".join(old - new)))):
                return True
            if re.search(r"\s[-!]filter\b", "\n".join(new - old)) and any(map(self._guards, self.place.filters)):
                return True
        return False

    def _guards(self, name: str) -> bool:
        """Whether a filter may be what keeps a file's text out of the repository."""
        return bool(_KEEPS_SECRETS.search(name)) or name in self.place.own_filters

    def _put_back(self, rules: Sequence[str]) -> None:
        """Git reads attributes from the index where the working tree has no file."""
        for path in rules:
            (self.place.files / path).unlink(missing_ok=True)
        self.place.git("read-tree", self.commit)
        self.place.remove([path for path in self.deleted if path not in rules])

    def _lacking_their_filter(self) -> dict[str, str]:
        """Refuses files whose filter is not set up: in a locked clone, git would store the plain text."""
        return {
            path: f"it needs the git filter {name}, which the owner has not set up in this clone"
            for path, name in self.place.filter_of(self.written).items()
            if name not in self.place.filters and (name == "lfs" or self._guards(name))
        }


def _is_edited(stored: bytes, plain: bytes, new: bytes) -> bool:
    """Whether the new content was made from the stored form, and not written anew."""
    pieces = [stored.strip(), stored[:10], *(line for line in stored.splitlines()[:200] if len(line) >= 8)]
    return any(piece in new and piece not in plain for piece in pieces)


def _starts_with(file: Path, start: bytes) -> bool:
    with file.open("rb") as content:
        return content.read(len(start)) == start


def with_texts(configuration: Configuration, commit: str, texts: Mapping[str, str]) -> str:
    """The commit's tree, with these files written."""
    with scratch(configuration, commit) as place:
        for path, text in texts.items():
            (place.files / path).parent.mkdir(parents=True, exist_ok=True)
            (place.files / path).write_text(text)
        stored = Storing(place, commit, texts, (), lambda _: False).store()
    if stored.refused:
        raise Refusal("; ".join(f"{path} cannot be stored: {why}" for path, why in stored.refused.items()))
    return stored.tree


def under_new_attributes(configuration: Configuration, change: Change, tip: str, tree: str) -> Stored:
    """The target may have put the change's files under a filter or other line ends since they were stored.

    `tree` is the change on that tip.
    """
    repo = configuration.repo
    if not any(is_attributes(edit.path) for edit in changes.edits(repo, change.base, tip)):
        return Stored(tree)
    ours = {(edit.path, edit.new_blob) for edit in changes.edits(repo, change.base, change.head)}
    edits = [edit for edit in changes.edits(repo, tip, tree) if lines.is_file(edit.new_mode)]
    unmerged = [edit for edit in edits if (edit.path, edit.new_blob) in ours and not is_attributes(edit.path)]
    merged = changes.work_commit(repo, tree, tip, "Merged")
    with scratch(configuration, change.head) as old, scratch(configuration, merged) as new:
        were, are = (place.attributes_of([edit.path for edit in unmerged]) for place in (old, new))
        affected = {edit.path: edit for edit in unmerged if were[edit.path] != are[edit.path]}
        for path, file in old.write_out(affected, filtered=True).items():
            (new.files / path).parent.mkdir(parents=True, exist_ok=True)
            file.rename(new.files / path)
        # As a new file, so that git does not keep line ends for the sake of the version in the index.
        new.remove([path for path, edit in affected.items() if edit.old_mode == ABSENT])
        return Storing(new, merged, affected, (), lambda _: True).store()
