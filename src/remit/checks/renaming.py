"""Applies a change's declared renames to its old tests, where the source bears them out."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from remit.checks.subject import Subject
from remit.rules import paths
from remit.toolchains import syntax

if TYPE_CHECKING:
    from ast_grep_py import SgNode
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
    """Each old spelling with its new one."""
    refused: tuple[str, ...] = ()
    """The declared renames that the source does not bear out, as `OLD=NEW`."""

    def code(self, path: str, text: str) -> str:
        """Applies the renames to a file of code. Test data and snapshots are expected values, and are left alone."""
        if not self.words or syntax.language_of(path) is None:
            return text
        parts = re.split(f"(?:{_STRING.pattern}|({_COMMENT.pattern}))", text, flags=re.S)
        plain = " ".join(parts[::3])
        # Merging two names of a test could make it compare a value with itself.
        words = [(old, new) for old, new in self.words if "." in new or not _whole_word(new).search(plain)]
        for index, part in enumerate(parts):
            # The parts come in threes: code, a string, a comment.
            is_code = index % 3 == 0
            is_string = index % 3 == 1
            if part and (is_code or (is_string and _LOADS.search(parts[index - 1][-200:]))):
                for old, new in words:
                    parts[index] = _replace(parts[index], old, new)
        return "".join(filter(None, parts))

    def id(self, test: str) -> str:
        """Normalises a test's id so that old and new are equal. Renaming `total` renames `test_total` too."""
        for old, new in self.words:
            test = re.sub(rf"(?<![a-z]){re.escape(old)}(?![a-z])", new.replace("\\", ""), test)
            test = re.sub(rf"{re.escape(old[0].upper() + old[1:])}(?![a-z])", new.replace("\\", ""), test)
        return test.lower().replace("_", "") if self.words else test


def _whole_word(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(word)}(?![\w$])")


def _replace(text: str, old: str, new: str) -> str:
    old_package, _, old_name = old.rpartition(".")
    new_package, _, new_name = new.rpartition(".")
    if old_package and new_package and old_name == new_name:
        line = rf"from {re.escape(old_package)} (?=import {re.escape(old_name)}\s*$)"
        text = re.sub(line, lambda _: f"from {new_package} ", text, flags=re.M)
    return _whole_word(old).sub(lambda _: new, text)


def of(subject: Subject) -> Renaming:
    words: list[tuple[str, str]] = []
    refused: list[str] = []
    for rename in subject.renames:
        spellings = _moved(subject, rename.old, rename.new) or _renamed(subject, rename.old, rename.new)
        spellings = [pair for pair in spellings if not any(map(_JUDGING.match, pair))]
        words += spellings
        if not spellings:
            refused.append(f"{rename.old}={rename.new}")
    return Renaming(tuple(dict.fromkeys(words)), tuple(refused))


def _moved(subject: Subject, old: str, new: str) -> list[tuple[str, str]]:
    """Returns the old and new spellings of a file, folder or module, if it really moved between base and head."""
    before = _files_without_suffixes(subject, subject.change.base)
    after = _files_without_suffixes(subject, subject.change.head)
    old_parts = _segments(old)
    new_parts = _segments(new)

    def has(files: list[str], parts: list[str]) -> bool:
        return any(f"/{'/'.join(parts)}/" in file for file in files)

    if not (has(before, old_parts) and has(after, new_parts)) or has(after, old_parts) or has(before, new_parts):
        return []
    spellings = [(".".join(old_parts), ".".join(new_parts)), ("/".join(old_parts), "/".join(new_parts))]
    while old_parts[0] == new_parts[0] and min(len(old_parts), len(new_parts)) > 1:
        old_parts = old_parts[1:]
        new_parts = new_parts[1:]
        if min(len(old_parts), len(new_parts)) > 1:
            spellings.append((".".join(old_parts), ".".join(new_parts)))
        spellings.append(("/".join(old_parts), "/".join(new_parts)))
    return spellings


def _files_without_suffixes(subject: Subject, commit: str) -> list[str]:
    return [f"/{posixpath.splitext(path)[0]}/" for path in subject.runner.repo.files(commit)]


def _segments(name: str) -> list[str]:
    """Splits a path, or the dotted name of a module."""
    if syntax.language_of(name):
        name = posixpath.splitext(name)[0]
    return re.split(r"[./]", paths.tidy(name))


def _renamed(subject: Subject, old: str, new: str) -> list[tuple[str, str]]:
    """Returns the spellings of a name that the source no longer defines. One that it only used does not count."""
    old_name = old.rpartition(".")[2]
    new_name = new.rpartition(".")[2]
    names = old_name, new_name
    if not all(map(_NAME.fullmatch, names)):
        return []
    gained: Counter[str] = Counter()
    for edit in subject.edits:
        if paths.is_source(edit.path) and syntax.language_of(edit.path):
            for side, sign in ((subject.change.base, -1), (subject.change.head, 1)):
                text = subject.runner.repo.read(side, edit.path) or ""
                gained.update({name: sign * _definitions(edit.path, text, name) for name in names})
    return [(old, new), names] if gained[old_name] < 0 < gained[new_name] else []


def _definitions(path: str, text: str, name: str) -> int:
    root = syntax.parse(path, text) if name in text else None
    if root is None:
        return 0
    return sum(_is_a_definition(node) for node in root.find_all(regex=f"^{re.escape(name)}$"))


def _is_a_definition(node: "SgNode") -> bool:
    parent = node.parent()
    if not node.kind().endswith("identifier") or parent is None:
        return False
    if parent.kind() in ("attribute", "member_expression"):
        owner = parent.field("object")
        if owner is None or owner.text() not in ("self", "this", "exports", "module.exports"):
            return False
        holder = parent.parent()
        return holder is not None and holder.kind().startswith("assignment")
    if not _DEFINING.fullmatch(parent.kind()):
        return False
    if parent.kind().endswith("parameters"):
        return True
    places = [parent.field(field) for field in ("name", "left", "pattern", "key", "property")]
    return any(place and place.text() == node.text() for place in places)
