"""Remit's one marked block in a file that is otherwise the owner's."""

import re

START = "<!-- remit:start (written by `remit agents build`; edit only outside this block) -->"
END = "<!-- remit:end -->"

_MARKER = re.compile(r"(?:^|(?<=\A\ufeff))[ \t]*<!-- *remit:(start|end)\b[^\n]*?-->", re.M)
_FENCED = re.compile(r"^\ufeff?[ \t]*(`{3,}|~{3,})[^`\n]*\n.*?^[ \t]*\1", re.M | re.S)


class Damaged(ValueError):
    def __init__(self, line: int) -> None:
        super().__init__("this marker of Remit's block has no partner, or belongs to a second block")
        self.line = line


def outside_code(text: str) -> str:
    """The text with fenced examples blanked out, so that every position stays as it is."""
    return _FENCED.sub(lambda fenced: re.sub(r"[^\n]", " ", fenced[0]), text)


def _span(text: str) -> tuple[int, int] | None:
    markers = list(_MARKER.finditer(outside_code(text)))
    for marker, wanted in zip(markers, ("start", "end", "no more"), strict=False):
        if marker[1] != wanted or len(markers) == 1:
            raise Damaged(text.count("\n", 0, marker.start()) + 1)
    return (markers[0].start(), markers[1].end()) if markers else None


def without(text: str) -> str:
    """The text without Remit's block. If its markers are damaged, any word may be the owner's, so all stay."""
    try:
        return put(text, None)
    except Damaged:
        return text


def put(text: str, body: str | None) -> str:
    """Replaces the block, or adds it at the end, with the file's own line ends. A body of None removes it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    block = "" if body is None else f"{START}\n\n{body}\n\n{END}".replace("\n", newline)
    if span := _span(text):
        return text[: span[0]] + block + text[span[1] :]
    if not block:
        return text
    if not text.removeprefix("\ufeff") or text.endswith(newline * 2):
        gap = ""
    elif text.endswith("\n"):
        gap = newline
    else:
        gap = newline * 2
    return text + gap + block + newline
