"""Added text that looks like a secret, though it has no known format."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from remit.git.repo import printable
from remit.rules import keys, paths

MOST_CHARACTERS = 1_000_000
"""How much added text is searched for look-alikes. Known formats have no limit."""
_LONGEST_LINE = 2000

_WORD = re.compile(r"[A-Z]?[a-z]{4,}|[A-Z][a-z]{2,3}|[A-Z]{4,}")
_ASSIGNED = re.compile(
    r"""(?<![\w.-])([\w.-]{3,80})["'\]]{0,2}(?:: ?\w{1,12})?\s{0,20}(?::=|=>|[:=])\s{0,20}(?:b?(["'`]))?"""
    r"""(?:Bearer |Basic )?(?=((?(2)[^\s"'`]|[\w+/=!@#%^&*~-]){12,200})(?(2)\2|(?:\s|$)))"""
)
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
                suspects += [Suspect(path, number, what, value) for what, value in _heuristics()(piece, by_entropy)]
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


@cache
def _heuristics() -> Callable[[str, bool], Iterator[tuple[str, str]]]:
    """Only `analyze_string` is used. It reads no global settings, honours no allow comment and verifies nothing."""
    from detect_secrets.filters.heuristic import is_potential_uuid
    from detect_secrets.plugins.basic_auth import BasicAuthDetector
    from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString
    from detect_secrets.plugins.keyword import DENYLIST

    names = re.compile("|".join((*DENYLIST, "token", "credential", "authorization", "(?:access|signing)_?key")), re.I)
    in_address = BasicAuthDetector()
    quoted = Base64HighEntropyString()

    def candidates(line: str, by_entropy: bool) -> Iterator[tuple[str, str]]:
        for name, _, value in _ASSIGNED.findall(line):
            is_harmless = _DIGEST_WORDS.search(name) or _NOT_A_KEY_NAME.search(name)
            if names.search(name.replace("-", "_")) and not is_harmless:
                plain = _password_in(value) if f"Basic {value}" in line else value
                yield "a random-looking value under the name of a secret", plain
        if "@" in line:
            yield from (("a password in an address", unquote(value)) for value in in_address.analyze_string(line))
        if by_entropy and not _DIGEST_WORDS.search(line):
            for value in quoted.analyze_string(line):
                # A string alone on its line is most often one row of encoded data.
                alone = line.strip(" \t\"'b,+\\") == value.strip("b+")
                if 32 <= len(value) <= 100 and not alone and quoted.calculate_shannon_entropy(value) > 4.5:
                    yield "a string with high entropy", value

    def search(line: str, by_entropy: bool) -> Iterator[tuple[str, str]]:
        for what, value in candidates(line, by_entropy):
            if _is_random(value) and not (keys.is_placeholder(value) or is_potential_uuid(value)):
                yield what, value

    return search
