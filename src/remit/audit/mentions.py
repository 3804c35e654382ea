"""The paths and functions that a code map names."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from remit.audit.page import LEAD, LINK, SPAN, Page, Row
from remit.audit.tree import is_code

_PATH = re.compile(r"(?P<path>[\w./*@$+,{}()\[\] -]+?)(?::\d+(?:-\d+)?|#L\d+.*|(?:::?|#)(?P<name>[\w.:]+)(?:\(.*\))?)?")
_CALL = re.compile(r"(?:[\w$]+(?:\.|::|#))*(?P<name>[A-Za-z_$][\w$]*)(?P<call>\(.*\))?")
_COMPOUND = re.compile(r"[a-z]_[a-z]|[a-z][A-Z]")
_BARE = re.compile(r"(?<![\w/:.<>~$-])(?:[\w.-]+/)*\w[\w.-]*(?:\.\w+(?![\w/])|/(?=\s|$)|\(\))")
_BRANCH = re.compile(r"(?P<indent>[\s│|]*(?:[├└|`+\\][─-]+\s*)?)(?P<name>[\w.@\[(][^\s=;]*)")
_PRODUCT = re.compile(r"(?:node|next|nuxt|vue|express|react|three|chart|d3|nest|alpine|ember)\.js", re.I)


@dataclass(frozen=True)
class Mention:
    line: int
    path: str = ""
    name: str = ""
    """A function or class; with a path, one that the map places in that file."""
    certain: bool = False
    """Whether it can only be meant as a path of this repository, unlike a route, a package or a program's output."""


def of(page: Page, is_known: Callable[[str], bool]) -> Iterator[Mention]:
    for fence, rows in groupby(page.rows, lambda row: row.fence):
        block = list(rows)
        if fence is None:
            yield from (mention for row in block for mention in _in_text(page, row))
        elif fence in ("", "text", "txt", "tree", "plaintext") or any("├─" in row.text for row in block):
            yield from _in_drawing(block, is_known)


def _in_drawing(rows: list[Row], is_known: Callable[[str], bool]) -> Iterator[Mention]:
    branches = [(row.number, len(one["indent"]), one["name"]) for row in rows if (one := _BRANCH.match(row.text))]
    # A single top that the tree never had is the repository itself, under whatever name it was cloned.
    if branches[1:] and all(depth > branches[0][1] for _, depth, _ in branches[1:]) and not is_known(branches[0][2]):
        del branches[0]
    above: list[tuple[int, str]] = []
    for line, depth, name in branches:
        above = [folder for folder in above if folder[0] < depth]
        path = posixpath.join(*(folder for _, folder in above), name)
        if name.strip(".") and not re.search(r"\w\(", name):
            yield Mention(line, path, certain=name.endswith("/") or is_code(name))
            if name.endswith("/") or is_known(path):
                above.append((depth, name))


def _in_text(page: Page, row: Row) -> Iterator[Mention]:
    for target in row.links:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page.path), target))
        if not path.startswith(".."):
            yield Mention(row.number, path if target.startswith((".", "/")) else target, certain=True)
    text = re.sub(r"~~.*?~~|\w+://\S+", "", LINK.sub("]", row.text))
    lead = LEAD.match(text)
    start = lead.end() if lead else 0
    plain = SPAN.sub(lambda span: " " * len(span[0]), text)
    pieces = [(span.start(), span.end(), span["code"]) for span in SPAN.finditer(text)]
    pieces += [(*bare.span(), bare[0]) for bare in _BARE.finditer(plain) if "/" in bare[0] or bare.start() == start]
    pieces.sort()
    for index, (begin, end, piece) in enumerate(pieces):
        leads = begin == start
        call = _CALL.fullmatch(piece)
        if call and not is_code(piece.partition(":")[0].partition("#")[0]):
            files = [(at, other) for at, _, other in pieces[index + 1 :] if is_code(other) or other.endswith("/")]
            beside = files and is_code(files[0][1]) and re.fullmatch(r"[\s|(*_\[]*(?:in )?", text[end : files[0][0]])
            if call["call"] or (leads and files and _COMPOUND.search(call["name"])):
                yield Mention(row.number, files[0][1] if leads and beside else "", call["name"])
        if (found := _PATH.fullmatch(piece)) and not _PRODUCT.fullmatch(piece):
            for path in _expanded(found["path"]):
                folder = leads and path.endswith("/") and not path.startswith("/")
                yield Mention(row.number, path, certain=(is_code(path) or folder) and not re.search("[ {]", path))
                if found["name"] and is_code(path):
                    yield Mention(row.number, path, re.split("[.:]", found["name"].strip(".:"))[-1])


def _expanded(path: str) -> list[str]:
    """`a/{b,c}.py` is two paths."""
    choice = re.search(r"\{([^{}]*,[^{}]*)\}", path)
    if choice is None or path.count(",") > 20:
        return [path]
    return [one for part in choice[1].split(",") for one in _expanded(path.replace(choice[0], part.strip(), 1))]
