"""Added text that looks like a secret, though it has no known format."""

import base64
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from remit.git.repo import printable
from remit.rules import keys, paths

MOST_CHARACTERS = 1_000_000
"""How much added text is searched for look-alikes. Known formats have no limit."""
_LONGEST_LINE = 2000
_MOST_BITS_IN_ORDINARY_TEXT = 4.5

_WORD = re.compile(r"[A-Z]?[a-z]{4,}|[A-Z][a-z]{2,3}|[A-Z]{4,}")
_ASSIGNED = re.compile(
    r"""(?<![\w.-])([\w.-]{3,80})["'\]]{0,2}(?:: ?\w{1,12})?\s{0,20}(?::=|=>|[:=])\s{0,20}(?:b?(["'`]))?"""
    r"""(?:Bearer |Basic )?(?=((?(2)[^\s"'`]|[\w+/=!@#%^&*~-]){12,200})(?(2)\2|(?:\s|$)))"""
)
_NAME_OF_A_SECRET = re.compile(
    r"secret|token|credential|authorization|passw(?:or)?d|passphrase|pwd|contrase[nñ]a"
    r"|(?:db|database|key)_?pass|_pass$"
    r"|(?:access|account|api|auth|client|database|db|encryption|priv|private|service|signing)_?key",
    re.I,
)
_PASSWORD_IN_AN_ADDRESS = re.compile(r"""://[^\s:/?#@]*:([^\s:/?#@'+,;$]+)@""")
_QUOTED_BASE64 = re.compile(r"""(["'])([\w+/=-]{32,100})\1""", re.ASCII)
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.I)
_DIGEST_WORDS = re.compile(r"sha\d|\bsha\b|md5|hash|checksum|digest|integrity|commit|fingerprint|public|nonce", re.I)
_NOT_A_KEY_NAME = re.compile(r"(?:id|url|uri|path|file|name|pattern|regex|_re)$", re.I)


class Suspect(NamedTuple):
    """A value in a file that is, or may be, a secret."""

    path: str
    line: int
    what: str
    value: str


def find(added: Mapping[str, Mapping[int, str]]) -> tuple[list[Suspect], list[str]]:
    """Returns the look-alikes, and the files not read to the end. Small files go first, so a huge one hides none."""
    suspects: list[Suspect] = []
    unread: list[str] = []
    room = MOST_CHARACTERS
    sizes = {path: sum(map(len, rows.values())) for path, rows in added.items() if not paths.is_lock(path)}
    for path in sorted(sizes, key=lambda path: sizes[path]):
        # Tests and data are full of encoded samples, so there it takes a name that says what the value is.
        by_entropy = paths.is_source(path) and not path.endswith((".svg", ".ipynb", ".map"))
        for number, piece in _pieces(added[path].items()):
            room -= len(piece)
            if room < 0:
                unread.append(printable(path))
                break
            if re.search(r"\S{12}", piece):
                found = _look_alikes(piece, by_entropy=by_entropy)
                suspects += [Suspect(path, number, what, value) for what, value in found]
    return suspects, unread


def _is_random(value: str) -> bool:
    plain = re.sub(r"[\W_]", "", value)
    kinds = sum(any(map(test, plain)) for test in (str.islower, str.isupper, str.isdigit))
    in_words = sum(map(len, _WORD.findall(value)))
    shapeless = value.isascii() and not re.search(r"[(){}<>\[\]\\]|://|^[$./~]", value)
    return shapeless and kinds > 1 and len(set(plain)) >= 8 and in_words < 0.7 * len(plain)


def _password_in(basic: str) -> str:
    """Decodes the password of an HTTP Basic login, whose encoding makes even `user:password` look random."""
    with suppress(ValueError):
        return base64.b64decode(basic).decode().partition(":")[2]
    return basic


def _pieces(rows: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Cuts long lines into pieces that overlap, so that no value is lost at a cut."""
    for number, row in rows:
        for start in range(0, len(row), _LONGEST_LINE):
            yield number, row[max(0, start - 300) : start + _LONGEST_LINE]


def _look_alikes(line: str, *, by_entropy: bool) -> Iterator[tuple[str, str]]:
    """What each is, and its value."""
    for what, value in _candidates(line, by_entropy=by_entropy):
        if _is_random(value) and not (keys.is_placeholder(value) or _UUID.search(value)):
            yield what, value


def _candidates(line: str, *, by_entropy: bool) -> Iterator[tuple[str, str]]:
    for name, _, value in _ASSIGNED.findall(line):
        is_harmless = _DIGEST_WORDS.search(name) or _NOT_A_KEY_NAME.search(name)
        if _NAME_OF_A_SECRET.search(name.replace("-", "_")) and not is_harmless:
            plain = _password_in(value) if f"Basic {value}" in line else value
            yield "a random-looking value under the name of a secret", plain
    for password in _PASSWORD_IN_AN_ADDRESS.findall(line):
        yield "a password in an address", unquote(password)
    if by_entropy and not _DIGEST_WORDS.search(line):
        for _, value in _QUOTED_BASE64.findall(line):
            # A string alone on its line is most often one row of encoded data.
            is_alone = line.strip(" \t\"'b,+\\") == value.strip("b+")
            if not is_alone and _bits_per_character(value) > _MOST_BITS_IN_ORDINARY_TEXT:
                yield "a string with high entropy", value


def _bits_per_character(text: str) -> float:
    shares = [count / len(text) for count in Counter(text).values()]
    return -sum(share * math.log2(share) for share in shares)
