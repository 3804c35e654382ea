"""What the owner has told their git, as far as it shapes a checkout or a commit."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from remit.git.repo import Repo, run_git

_LINE_ENDS = ("core.autocrlf", "core.eol")
# What says where things are, reaches other machines, or may hold a secret.
_NOT_FOR_HOOKS = re.compile(
    r"(?:core\.(?!whitespace|commentchar)|(?:credential|http|url|remote|branch|include|includeif|filter|extensions"
    r"|index|feature|gpg|sendemail|imap|lfs|submodule|maintenance|gc|safe|commit|user)\.).*"
    r"|(?!secrets\.|hook\.).*(?:token|password|pass|secret|key)[^.]*"
)


class Filter(NamedTuple):
    clean: str = ""
    smudge: str = ""
    process: str = ""


class Identity(NamedTuple):
    name: str
    email: str

    def __str__(self) -> str:
        return f"{self.name} <{self.email}>"


@dataclass(frozen=True)
class Configuration:
    repo: Repo

    @cached_property
    def entries(self) -> list[tuple[str, str]]:
        """All keys and values in git's order, so that the last value of a key holds. A key with no value is true."""
        found = os.fsdecode(self.repo.raw("config", "-z", "--list")).split("\0")
        parts = (entry.partition("\n") for entry in found if entry)
        return [(key, value if has_one else "true") for key, has_one, value in parts]

    def get(self, key: str) -> str | None:
        return dict(self.entries).get(key)

    def named(self, section: str, key: str) -> dict[str, str]:
        """The values of `SECTION.NAME.KEY`, by name."""
        matches = ((re.fullmatch(rf"{section}\.(.+)\.{key}", whole), value) for whole, value in self.entries)
        return {match[1]: value for match, value in matches if match}

    @cached_property
    def filters(self) -> dict[str, Filter]:
        commands = [self.named("filter", kind) for kind in Filter._fields]
        names = {name for of_a_kind in commands for name, command in of_a_kind.items() if command}
        return {name: Filter(*(of_a_kind.get(name, "") for of_a_kind in commands)) for name in names}

    @cached_property
    def identity(self) -> Identity | None:
        said = run_git(self.repo.folder, "var", "GIT_AUTHOR_IDENT", ok=(0, 128)).stdout.decode(errors="replace")
        found = re.match(r"(.*) <(.*)>", said)
        return Identity(found[1], found[2]) if found else None

    @cached_property
    def ignores(self) -> bytes:
        """The ignore rules that are not in the tree."""
        return b"\n".join(map(_content, (self._personal("core.excludesfile", "ignore"), self._info("exclude"))))

    @cached_property
    def personal_attributes(self) -> bytes:
        return _content(self._personal("core.attributesfile", "attributes"))

    @cached_property
    def local_attributes(self) -> bytes:
        return _content(self._info("attributes"))

    @cached_property
    def for_a_checkout(self) -> bytes:
        """The settings for a checkout's git. A seat's git has the owner's name, under which its work will land."""
        name, email = self.identity or ("Remit", "remit@localhost")
        line_ends = ((key, value) for key, value in self.entries if key in _LINE_ENDS)
        return as_a_file([("user.name", name), ("user.email", email), *line_ends])

    @cached_property
    def for_hooks(self) -> bytes:
        """The settings that hooks get, since they keep their own in git's configuration."""
        return as_a_file((key, value) for key, value in self.entries if not _NOT_FOR_HOOKS.fullmatch(key))

    def _info(self, name: str) -> Path:
        return self.repo.common / "info" / name

    def _personal(self, key: str, usual: str) -> Path:
        config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return self.repo.root / Path(self.get(key) or config_home / "git" / usual).expanduser()


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def as_a_file(entries: Iterable[tuple[str, str]]) -> bytes:
    lines = []
    for key, value in entries:
        section, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        lines.append(f"[{section} {_quoted(subsection)}]" if subsection else f"[{section}]")
        lines.append(f"\t{name} = {_quoted(value)}")
    return os.fsencode("".join(f"{line}\n" for line in lines))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
