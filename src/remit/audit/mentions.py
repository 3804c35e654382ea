"""The paths and functions that a code map names.

They stand in code spans, links, bare paths and drawn trees. A function is `name()`, `file.py::name`, or a name like
`cart_total` that starts a row with a file in it.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from remit.audit.page import LEAD, LINK, SPAN, Page, Row
from remit.audit.tree import is_code

_PATH = re.compile(r"(?P<path>[\w./*@$+,{}()\[\] -]+?)(?::\d+(?:-\d+)?|#L\d+.*|(?:::?|#)(?P<name>[\w.:]+)(?:\(.*\))?)?")
_CALL = re.compile(r"(?:[\w$]+(?:\.|::|#))*(?P<name>[A-Za-z_$][\w$]*)(?P<call>\(.*\))?")
_COMPOUND = re.compile(r"[a-z]_[a-z]|[a-z][A-Z]")
_BARE = re.compile(r"(?<![\w/:.<>~$-])(?:[\w.-]+/)*\w[\w.-]*(?:\.\w+(?![\w/])|/(?=\s|$)|\(\))")
_BRANCH = re.compile(r"(?P<indent>[\s│|]*(?:[├└|`+\\][─-]+\s*)?)(?P<name>[\w.@\[(][^\s=;]*)")
_FRAMEWORK_NAME = re.compile(r"(?:node|next|nuxt|vue|express|react|three|chart|d3|nest|alpine|ember)\.js", re.I)
_STRUCK_OUT_OR_URL = re.compile(r"~~.*?~~|\w+://\S+")
_BETWEEN_NAME_AND_FILE = re.compile(r"[\s|(*_\[]*(?:in )?")


@dataclass(frozen=True)
class Mention:
    line: int
    path: str = ""
    name: str = ""
    """A function or class; with a path, one that the map places in that file."""
    certain: bool = False
    """Whether it can only be meant as a path of this repository, unlike a route, a package or a program's output."""


class _Branch(NamedTuple):
    """One line of a drawn directory tree."""

    line: int
    indent: int
    name: str


class _Piece(NamedTuple):
    """A code span or a bare word that may name a path or a function, with its place in the line."""

    start: int
    end: int
    text: str


def of(page: Page, is_known: Callable[[str], bool]) -> Iterator[Mention]:
    for fence, rows in groupby(page.rows, lambda row: row.fence):
        block = list(rows)
        if fence is None:
            for row in block:
                yield from _in_links(page, row)
                yield from _in_text(row)
        elif fence in ("", "text", "txt", "tree", "plaintext") or any("├─" in row.text for row in block):
            yield from _in_drawn_tree(block, is_known)


def _in_drawn_tree(rows: list[Row], is_known: Callable[[str], bool]) -> Iterator[Mention]:
    branches = []
    for row in rows:
        if match := _BRANCH.match(row.text):
            branches.append(_Branch(row.number, len(match["indent"]), match["name"]))
    has_one_root = len(branches) > 1 and all(branch.indent > branches[0].indent for branch in branches[1:])
    # A single root that the tree never had is the repository itself, under whatever name it was cloned.
    if has_one_root and not is_known(branches[0].name):
        del branches[0]

    folders: list[_Branch] = []
    for branch in branches:
        folders = [folder for folder in folders if folder.indent < branch.indent]
        is_ellipsis = not branch.name.strip(".")
        is_call = re.search(r"\w\(", branch.name)
        if is_ellipsis or is_call:
            continue
        path = posixpath.join(*(folder.name for folder in folders), branch.name)
        is_folder = branch.name.endswith("/")
        yield Mention(branch.line, path, certain=is_folder or is_code(branch.name))
        if is_folder or is_known(path):
            folders.append(branch)


def _in_links(page: Page, row: Row) -> Iterator[Mention]:
    for target in row.links:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page.path), target))
        if not path.startswith(".."):
            yield Mention(row.number, path if target.startswith((".", "/")) else target, certain=True)


def _in_text(row: Row) -> Iterator[Mention]:
    text = _STRUCK_OUT_OR_URL.sub("", LINK.sub("]", row.text))
    lead = LEAD.match(text)
    first_word_at = lead.end() if lead else 0
    pieces = _pieces(text, first_word_at)
    for index, piece in enumerate(pieces):
        is_first = piece.start == first_word_at
        if function := _as_function(row.number, text, piece, pieces[index + 1 :], is_first=is_first):
            yield function
        yield from _as_paths(row.number, piece, is_first=is_first)


def _pieces(text: str, first_word_at: int) -> list[_Piece]:
    pieces = [_Piece(span.start(), span.end(), span["code"]) for span in SPAN.finditer(text)]
    outside_spans = SPAN.sub(lambda span: " " * len(span[0]), text)
    for word in _BARE.finditer(outside_spans):
        if "/" in word[0] or word.start() == first_word_at:
            pieces.append(_Piece(word.start(), word.end(), word[0]))
    return sorted(pieces)


def _as_function(line: int, text: str, piece: _Piece, later: list[_Piece], *, is_first: bool) -> Mention | None:
    """A function is written as `name()`, or as a name like `cart_total` that starts a row with a path in it."""
    call = _CALL.fullmatch(piece.text)
    if not call or is_code(piece.text.partition(":")[0].partition("#")[0]):
        return None
    path = next((after for after in later if is_code(after.text) or after.text.endswith("/")), None)
    if not is_first or path is None:
        return Mention(line, name=call["name"]) if call["call"] else None
    if not call["call"] and not _COMPOUND.search(call["name"]):
        return None
    is_placed_in_file = is_code(path.text) and _BETWEEN_NAME_AND_FILE.fullmatch(text[piece.end : path.start])
    return Mention(line, path.text if is_placed_in_file else "", call["name"])


def _as_paths(line: int, piece: _Piece, *, is_first: bool) -> Iterator[Mention]:
    match = _PATH.fullmatch(piece.text)
    if not match or _FRAMEWORK_NAME.fullmatch(piece.text):
        return
    for path in _expanded(match["path"]):
        is_folder = is_first and path.endswith("/") and not path.startswith("/")
        yield Mention(line, path, certain=(is_code(path) or is_folder) and not re.search("[ {]", path))
        if match["name"] and is_code(path):
            yield Mention(line, path, re.split("[.:]", match["name"].strip(".:"))[-1])


def _expanded(path: str) -> list[str]:
    """`a/{b,c}.py` is two paths."""
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", path)
    if braces is None or path.count(",") > 20:
        return [path]
    expanded = []
    for choice in braces[1].split(","):
        expanded += _expanded(path.replace(braces[0], choice.strip(), 1))
    return expanded
