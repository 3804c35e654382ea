"""Who owns a file, by each forge's own reading of CODEOWNERS."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from remit.forge.kinds import KINDS, OwnerSyntax
from remit.git.repo import Repo
from remit.rules.pull_values import ForgeKind

_WILDCARDS = {"**/": "(?:.*/)?", "/**": "/.*", "*": "[^/]*", "?": "[^/]"}


def code_owners(repo: Repo, commit: str, kind: ForgeKind, files: Sequence[str]) -> list[str]:
    """Users, and teams as `org/team`. Give the base's commit, so that a change does not choose its own reviewers."""
    text = next((text for place in KINDS[kind].owner_files if (text := repo.read(commit, place)) is not None), "")
    names = _READERS[KINDS[kind].owner_syntax](text.splitlines(), files)
    return list({name.lower(): name for name in names}.values())


def _words(line: str) -> list[str]:
    return re.findall(r"(?:\\.|[^\s\\])+", re.split(r"(?<!\\)#", line)[0])


def _by_github(lines: Sequence[str], files: Sequence[str]) -> Iterator[str]:
    """The last line that matches decides, even if it names nobody. A line that GitHub finds invalid is skipped."""
    rules = [
        (_glob(pattern), names)
        for pattern, *names in filter(None, map(_words, reversed(lines)))
        if not re.search(r"^!|^\\#|(?<!\\)\[", pattern) and all("@" in name for name in names)
    ]
    for file in files:
        names = next((names for pattern, names in rules if pattern.fullmatch(file)), [])
        # A review cannot be asked of an email address.
        yield from (name[1:] for name in names if name.startswith("@"))


def _glob(pattern: str) -> re.Pattern[str]:
    """As in .gitignore, except that `docs/*` leaves out the folders within."""
    parts = re.findall(r"(?:^|(?<=/))\*\*/|/\*\*$|\\.|.", pattern.strip("/"))
    body = "".join(_WILDCARDS.get(part) or re.escape(part[-1]) for part in parts)
    above = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    if pattern.endswith("/"):
        below = "/.*"
    elif pattern.endswith("/*"):
        below = ""
    else:
        below = "(?:/.*)?"
    return re.compile(above + body + below, re.DOTALL)


def _by_gitea(lines: Sequence[str], files: Sequence[str]) -> Iterator[str]:
    """Patterns are regular expressions, `!` turns one round, and every line that matches counts."""
    for words in filter(None, map(_words, lines)):
        pattern, *names = (re.sub(r"\\(.)", r"\1", word) for word in words)
        with suppress(re.error):
            # Gitea just adds the anchors. So `a|b` has one each, and in `*.py` the star makes the first optional.
            rule = re.compile(f"(?:^){pattern.removeprefix('!')}$")
            if any(bool(rule.search(file)) != pattern.startswith("!") for file in files):
                yield from (name.removeprefix("@") for name in names)


def _by_gitlab(lines: Sequence[str], files: Sequence[str]) -> Iterator[str]:
    """In each section, the last line that matches decides, unless a line with `!` takes the file out of it."""
    for rules in _sections(lines).values():
        for file in files:
            matching = [owners for pattern, owners in rules if pattern.fullmatch(file)]
            if matching and None not in matching:
                # A review cannot be asked of an email address, or of a role such as `@@developer`.
                yield from re.findall(r"(?<![\w@])@(\w(?:[\w./-]*\w)?)", matching[-1] or "")


def _sections(lines: Sequence[str]) -> dict[str, list[tuple[re.Pattern[str], str | None]]]:
    """Each section's patterns, with the text that names their owners, or None for one that takes files out."""
    sections: dict[str, list[tuple[re.Pattern[str], str | None]]] = {}
    section = ""
    default_owners = ""
    for line in map(str.strip, lines):
        if heading := re.fullmatch(r"\^?\[(.*?)\](?:\[\d*\])?(.*)", line):
            section = heading[1].strip().lower()
            default_owners = heading[2]
        elif rule := re.fullmatch(r"(?!#)(!?)((?:\\.|[^\s\\])+)(.*)", line):
            with suppress(re.error):
                owners = None if rule[1] else rule[3] or default_owners
                sections.setdefault(section, []).append((_gitlab_glob(rule[2]), owners))
    return sections


def _gitlab_glob(pattern: str) -> re.Pattern[str]:
    """It matches at any depth unless it starts with a slash, and names a folder only if it ends with one."""
    whole = pattern[1:] if pattern.startswith("/") else f"**/{pattern}"
    if pattern.endswith("/"):
        whole += "**/*"
    body = ""
    for part in re.findall(r"(?:^|(?<=/))\*\*/|\[[^]]+\]|\\.|.", whole):
        is_range = part.startswith("[") and part.endswith("]")
        body += re.sub(r"^\[!", "[^", part) if is_range else _WILDCARDS.get(part) or re.escape(part[-1])
    return re.compile(body, re.DOTALL)


_READERS: dict[OwnerSyntax, Callable[[Sequence[str], Sequence[str]], Iterator[str]]] = {
    "gitignore": _by_github,
    "regex": _by_gitea,
    "sections": _by_gitlab,
}
