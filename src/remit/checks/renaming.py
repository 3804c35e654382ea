"""Applies a change's declared renames to its old tests, where the source bears them out."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass

from remit.checks.subject import Subject
from remit.rules import paths
from remit.toolchains import syntax

_NAME = re.compile(r"[A-Za-z_$][\w$]*")
_JUDGING = re.compile(r"_*(?:assert|expect|should|skip|raises|fail$|ok$|not$|throws|to[A-Z])|.*[eE]quals?$")
_DEFINING = re.compile(r"(?!import|export|keyword|jsx|scoped|generic|call|macro_inv|struct_expr|binary|boolean|aug)\w+")
_STRING = re.compile(r"""(\"\"\".*?\"\"\"|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`)""", re.S)
_COMMENT = re.compile(r"(?:#|//)[^\n]*")
# A string is a value, and so stays as it is, except where it tells what to load or to patch.
_LOADS = re.compile(
    r"(?:\b(?:from|import)\s*\(?|\b(?:require\w*|import_module|__import__|importorskip|patch|(?:do)?[mM]ock|resolve)\("
    r"|\b(?:patch\.object|[gs]etattr|hasattr|spyOn|stub|method)\((?:[\w.]+,)?|\bimport\s*\((?:\s*\w*\s*\S+\n)+)\s*$"
)


@dataclass(frozen=True)
class Renaming:
    words: tuple[tuple[str, str], ...] = ()
    refused: tuple[str, ...] = ()

    def code(self, path: str, text: str) -> str:
        """Test data and snapshots are expected values, and are left alone."""
        if not self.words or syntax.language_of(path) is None:
            return text
        parts = re.split(f"(?:{_STRING.pattern}|({_COMMENT.pattern}))", text, flags=re.S)
        plain = " ".join(parts[::3])
        # Merging two names of a test could make it compare a value with itself.
        words = [(old, new) for old, new in self.words if "." in new or not _word(new).search(plain)]
        for at, part in enumerate(parts):
            if part and (at % 3 == 0 or (at % 3 == 1 and _LOADS.search(parts[at - 1][-200:]))):
                for old, new in words:
                    parts[at] = _replace(parts[at], old, new)
        return "".join(filter(None, parts))

    def id(self, test: str) -> str:
        """A form in which a test's old and new ids are equal: `test_total` and `TestTotal` follow `total`."""
        for old, new in self.words:
            test = re.sub(rf"(?<![a-z]){re.escape(old)}(?![a-z])", new.replace("\\", ""), test)
            test = re.sub(rf"{re.escape(old[0].upper() + old[1:])}(?![a-z])", new.replace("\\", ""), test)
        return test.lower().replace("_", "") if self.words else test


def _word(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(word)}(?![\w$])")


def _replace(text: str, old: str, new: str) -> str:
    (old_package, _, old_name), (new_package, _, new_name) = old.rpartition("."), new.rpartition(".")
    if old_package and new_package and old_name == new_name:
        line = rf"from {re.escape(old_package)} (?=import {re.escape(old_name)}\s*$)"
        text = re.sub(line, lambda _: f"from {new_package} ", text, flags=re.M)
    return _word(old).sub(lambda _: new, text)


def of(subject: Subject) -> Renaming:
    words: list[tuple[str, str]] = []
    refused: list[str] = []
    for rename in subject.renames:
        found = _moved(subject, rename.old, rename.new) or _renamed(subject, rename.old, rename.new)
        found = [pair for pair in found if not any(map(_JUDGING.match, pair))]
        words += found
        refused += [] if found else [f"{rename.old}={rename.new}"]
    return Renaming(tuple(dict.fromkeys(words)), tuple(refused))


def _moved(subject: Subject, old: str, new: str) -> list[tuple[str, str]]:
    """The spellings of a file, folder or module that only the base has, and of the one that only the head has."""
    sides = (subject.change.base, subject.change.head)
    before, after = ([f"/{posixpath.splitext(p)[0]}/" for p in subject.runner.repo.files(side)] for side in sides)
    was, now = (
        re.split(r"[./]", paths.tidy(posixpath.splitext(one)[0] if syntax.language_of(one) else one))
        for one in (old, new)
    )

    def has(files: list[str], parts: list[str]) -> bool:
        return any(f"/{'/'.join(parts)}/" in file for file in files)

    if not (has(before, was) and has(after, now)) or has(after, was) or has(before, now):
        return []
    found = [(glue.join(was), glue.join(now)) for glue in "./"]
    while was[0] == now[0] and min(len(was), len(now)) > 1:
        was, now = was[1:], now[1:]
        found += [(glue.join(was), glue.join(now)) for glue in "./" if glue == "/" or min(len(was), len(now)) > 1]
    return found


def _renamed(subject: Subject, old: str, new: str) -> list[tuple[str, str]]:
    """A name that the source defined and no longer does. One that it merely used, as `ValueError`, is not its own."""
    names = old.rpartition(".")[2], new.rpartition(".")[2]
    if not all(map(_NAME.fullmatch, names)):
        return []
    gained: Counter[str] = Counter()
    for edit in subject.edits:
        if paths.is_source(edit.path) and syntax.language_of(edit.path):
            for side, sign in ((subject.change.base, -1), (subject.change.head, 1)):
                text = subject.runner.repo.read(side, edit.path) or ""
                gained.update({name: sign * _definitions(edit.path, text, name) for name in names})
    return [(old, new), names] if gained[names[0]] < 0 < gained[names[1]] else []


def _definitions(path: str, text: str, name: str) -> int:
    root = syntax.parse(path, text) if name in text else None
    count = 0
    for node in root.find_all(regex=f"^{re.escape(name)}$") if root else ():
        if node.kind().endswith("identifier") and (parent := node.parent()):
            if parent.kind() in ("attribute", "member_expression"):
                owner = parent.field("object")
                is_own = owner and owner.text() in ("self", "this", "exports", "module.exports")
                count += bool(is_own and (above := parent.parent()) and above.kind().startswith("assignment"))
            elif _DEFINING.fullmatch(parent.kind()):
                places = [parent.field(field) for field in ("name", "left", "pattern", "key", "property")]
                count += parent.kind().endswith("parameters") or any(p and p.text() == name for p in places)
    return count
