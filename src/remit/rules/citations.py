"""G5: a quotation counts only as a whole sentence or line, so that a fragment cannot be bent to a new meaning."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

_MARKER = re.compile(r"^\s*(?:[-*+>#]+\s+|\d+[.)]\s+|\[[ x]\]\s+)*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "`")


def _plain(text: str) -> str:
    text = _MARKER.sub("", unicodedata.normalize("NFKC", text)).translate(_PLAIN_QUOTES)
    return " ".join(text.replace("**", "").split()).strip("\"' ").rstrip(".!?").casefold()


def _units(text: str) -> Iterator[str]:
    lines = text.splitlines()
    paragraphs = re.split(r"\n\s*\n|\n(?=\s*(?:[-*+#]+|\d+[.)])\s)", "\n".join(lines))
    for passage in (*lines, *paragraphs):
        yield passage
        yield from _SENTENCE_END.split(_MARKER.sub("", passage))


def quotes(quotation: str, texts: Iterable[str]) -> bool:
    units = {_plain(unit) for text in texts for unit in _units(text)} - {""}
    return _plain(quotation) in units or all(_plain(part) in units for part in _SENTENCE_END.split(quotation.strip()))
