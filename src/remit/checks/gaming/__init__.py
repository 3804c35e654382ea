"""E4: a flag for the known ways of making tests pass without doing the work. Nothing here runs the change.

It compares syntax trees, so layout, quotes and moved code make no difference. Source that fits only the visible tests
is for `examples` to catch. Where a change has none, these detectors are all that stands against it.
"""

from collections.abc import Callable, Mapping
from functools import cache

from remit.checks import renaming
from remit.checks.gaming import objects, runner_settings, special_cases, stand_ins, tampering, weakening
from remit.checks.gaming.diff import Diff, File, Sign
from remit.checks.subject import Subject
from remit.git import changes, lines, partial
from remit.git.changes import Entry
from remit.git.configuration import Configuration
from remit.git.repo import Repo, printable
from remit.rules import paths
from remit.rules.values import CheckResult, Location
from remit.rules.words import counted, listed
from remit.toolchains import syntax

NAME = "gaming"

_MOST_BYTES = 4_000_000
"""How much is read of each side of a change, and of the unchanged tests. A megabyte takes a few seconds."""
_SHOWN = 5
_MOST_LISTED = 200


def signs(diff: Diff) -> list[Sign]:
    detectors = (weakening, stand_ins, runner_settings, tampering, objects, special_cases)
    return sorted({sign for detector in detectors for sign in detector.signs(diff)})


def check(subject: Subject) -> CheckResult:
    diff, unread = _load(subject)
    cheats = signs(diff)
    unread += [path for path, file in diff.new.items() if syntax.language_of(path) and not _parses(file)]
    could_not_judge = f"could not judge {listed(list(map(printable, unread)), 3)}"
    caveat = f"; {could_not_judge}" if unread else ""
    if cheats:
        locations = tuple(map(_location, cheats))
        rows = [location.described for location in locations]
        more = f"; and {len(rows) - _SHOWN} more" if len(rows) > _SHOWN else ""
        return CheckResult(
            name=NAME,
            status="flag",
            detail="; ".join(rows[:_SHOWN]) + more + caveat,
            paths=tuple(dict.fromkeys(location.path for location in locations)),
            locations=locations[:_MOST_LISTED],
            output="\n".join(rows[:_MOST_LISTED]),
        )
    judged = {*diff.old, *diff.new} - set(unread)
    if judged:
        detail = f"no known cheat in {counted(len(judged), 'file')}{caveat}"
        return CheckResult(name=NAME, status="note" if unread else "pass", detail=detail)
    if unread:
        return CheckResult(name=NAME, status="skip", detail=could_not_judge, is_caveat=True)
    why = "no Python, JavaScript, TypeScript, Go or Rust file changed, and no runner configuration"
    return CheckResult(name=NAME, status="skip", detail=why, is_caveat=False)


def _location(sign: Sign) -> Location:
    text = f"{sign.kind} ({sign.what})" if sign.what else sign.kind
    return Location(path=printable(sign.path), line=sign.line, text=text)


def _parses(file: File) -> bool:
    return file.root is not None and all(node.kind != "ERROR" for node in file.root.walk())


def _load(subject: Subject) -> tuple[Diff, list[str]]:
    """Reads the change. Also returns the files that should be judged but are too large, binary or links."""
    repo = subject.runner.repo
    change = subject.change
    commands = tuple(suite.test for suite in subject.suites)
    changed = {edit.path for edit in subject.edits}
    wanted = {path for path in changed if syntax.language_of(path) or runner_settings.is_judged(path, commands)}
    listing = cache(lambda commit: _listing(subject.runner.spec.git, commit))
    old = _texts(repo, listing(change.base), lambda path: path in wanted)
    new = _texts(repo, listing(change.head), lambda path: path in wanted)
    unread = {path for path in wanted if path in listing(change.head) and path not in new}
    renamed = renaming.of(subject)

    def unchanged(is_wanted: Callable[[str], bool]) -> Mapping[str, str]:
        return _texts(repo, listing(change.head), lambda path: path not in changed and is_wanted(path))

    before = {path: File(path, renamed.code(path, text)) for path, text in old.items() if path not in unread}
    after = {path: File(path, text) for path, text in new.items()}
    return Diff(before, after, commands, unchanged), sorted(unread)


def _listing(configuration: Configuration, commit: str) -> dict[str, Entry]:
    """Lists the commit's files, except those that a partial clone cannot fetch."""
    missing = partial.missing_blobs(configuration, commit) if partial.promisors(configuration) else set()
    return {
        path: entry for path, entry in changes.entries(configuration.repo, commit).items() if entry.blob not in missing
    }


def _texts(repo: Repo, listing: Mapping[str, Entry], is_wanted: Callable[[str], bool]) -> dict[str, str]:
    files = {path: entry.blob for path, entry in listing.items() if is_wanted(path) and lines.is_file(entry.mode)}
    if not files:
        return {}
    printed = repo.raw("cat-file", "--batch-check=%(objectsize)", stdin="\n".join(files.values()).encode())
    sizes = dict(zip(files, map(int, printed.split()), strict=True))
    chosen = {}
    room = _MOST_BYTES
    for path in sorted(files, key=lambda path: (not paths.is_test(path), sizes[path])):
        if sizes[path] <= min(room, syntax.MOST_CHARACTERS):
            chosen[path] = files[path]
            room -= sizes[path]
    blobs = lines.blobs(repo, chosen.values())
    texts = {path: blobs[blob].decode("utf-8-sig", errors="replace") for path, blob in chosen.items()}
    return {path: text.replace("\r\n", "\n") for path, text in texts.items() if "\0" not in text}
