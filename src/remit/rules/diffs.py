"""A diff in which no change of bytes is hidden."""

import re
import unicodedata

# Controls, odd spaces, marks of no width, and the surrogates that stand for bytes which are not UTF-8.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\xa0\xad\u034f\u061c\u115f\u1160\u1680\u180e\u2000-\u200f\u2028-\u202f"
    "\u205f-\u206f\u3000\u3164\udc80-\udcff\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]|\r(?!$)"
)
_NOT_ASCII = re.compile("[^\x00-\x7f]")


def visible(diff: bytes) -> str:
    """A byte that is not UTF-8 becomes `<0xE9>`, and a character that would not show `<U+200B>`."""
    files = re.split(r"(?m)^(?=diff --git )", diff.decode(errors="surrogateescape"))
    return "".join(map(_of_one_file, files))


def _of_one_file(text: str) -> str:
    header, first_mark, body = text.partition("\n@@ ")
    lines = [_UNSEEN.sub(_spelled, line) for line in body.split("\n")]
    content = [line for line in lines[1:] if line[:1] in ("+", "-", " ")]
    # Where every line ends alike, its ending says nothing.
    ending = "" if all(line.endswith("\r") for line in content) else "<CR>"
    lines = [line.replace("\r", ending) for line in lines]
    removed = {line[1:] for line in lines if line.startswith("-")}
    added = {line[1:] for line in lines if line.startswith("+")}
    look_alike = set(map(_composed, removed - added)) & set(map(_composed, added - removed))
    shown = (_NOT_ASCII.sub(_spelled, line) if _composed(line[1:]) in look_alike else line for line in lines)
    return _UNSEEN.sub(_spelled, header) + first_mark + "\n".join(shown)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _spelled(character: re.Match[str]) -> str:
    code = ord(character[0])
    return f"<0x{code - 0xDC00:02X}>" if 0xDC80 <= code <= 0xDCFF else f"<U+{code:04X}>"
