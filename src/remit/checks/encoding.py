"""A file that was read in one encoding and saved in another may have lost characters."""

from remit.checks.subject import Subject
from remit.git import lines
from remit.git.repo import printable
from remit.rules.values import CheckResult
from remit.rules.words import listed

NAME = "encoding"

_REPLACEMENT = "\ufffd".encode()


def wanted(subject: Subject) -> bool:
    return bool(_damage(subject))


def check(subject: Subject) -> CheckResult:
    damage = _damage(subject)
    detail = listed([f"{path} {what}" for path, what in damage.items()])
    return CheckResult(name=NAME, status="flag", detail=detail, paths=tuple(damage))


def _damage(subject: Subject) -> dict[str, str]:
    old = {printable(edit.path): edit.old_blob for edit in subject.edits if lines.is_file(edit.old_mode)}
    new = {printable(edit.path): edit.new_blob for edit in subject.edits if lines.is_file(edit.new_mode)}
    contents = lines.blobs(subject.runner.repo, (*old.values(), *new.values()))
    damage = {}
    for path, blob in new.items():
        old_path = subject.change.renames.get(path, path)
        before = contents[old[old_path]] if old_path in old else b""
        if what := _between(before, contents[blob]):
            damage[path] = what
    return damage


def _between(before: bytes, after: bytes) -> str | None:
    if lines.is_binary(after):
        return None
    if after.count(_REPLACEMENT) > before.count(_REPLACEMENT):
        return "has new U+FFFD characters, each of which stands for one that was lost"
    if not before.isascii() and _is_utf_8(before) != _is_utf_8(after):
        return "is now UTF-8, and was not" if _is_utf_8(after) else "is no longer UTF-8"
    return None


def _is_utf_8(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content
