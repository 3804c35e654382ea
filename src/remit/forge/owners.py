"""Who owns a file, by each forge's own reading of CODEOWNERS."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from remit.git.repo import Repo
from remit.rules.pull_values import ForgeKind

_PLACES = {
    "github": (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
    "gitea": ("CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS", ".forgejo/CODEOWNERS"),
}
_WILDCARDS = {"**/": "(?:.*/)?", "/**": "/.*", "*": "[^/]*", "?": "[^/]"}


def code_owners(repo: Repo, commit: str, kind: ForgeKind, files: Sequence[str]) -> list[str]:
    """Users, and teams as `org/team`. Give the base's commit, so that a change does not choose its own reviewers."""
    text = next((text for place in _PLACES[kind] if (text := repo.read(commit, place)) is not None), "")
    names = (_by_github if kind == "github" else _by_gitea)(text.splitlines(), files)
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
    below = "/.*" if pattern.endswith("/") else "" if pattern.endswith("/*") else "(?:/.*)?"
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
