"""Finds the last top-level JSON object in output that may also hold prose, in one pass."""

import json
import re
from typing import Any

MAX_CHARACTERS = 4_000_000
MAX_DEPTH = 200

OPENER = re.compile(r"[{\[]")
TOKEN = re.compile(
    r'\s*+(?:(?P<string>"(?:[^"\\]|\\.)*+")|(?P<scalar>-?\d[\d.eE+-]*+|true|false|null|NaN|-?Infinity)|(?P<mark>\S))'
)
CLOSERS = {"{": "}", "[": "]"}
BEFORE_A_MEMBER = ('":', "},", "[")


class LastObject:
    """Follows JSON's grammar from each opening bracket. Where the grammar breaks, that bracket was prose.

    No JSON token spans lines, so a line is looked at once, and only the tokens of an open value are kept.
    """

    def __init__(self) -> None:
        self.at_end = False
        """Nothing but white space has followed the object."""
        self._found: dict[str, Any] | None = None
        self._closers: list[str] = []
        self._tokens: list[str] = []
        self._size = 0
        self._expect = "value"
        self._has_member = False
        self._after_broken = False
        self._is_inner = False
        self._before = ""

    @property
    def found(self) -> dict[str, Any] | None:
        """The last object. It is None while another is open, since what came before a truncated object was no reply."""
        return None if self._closers and self._has_member else self._found

    def feed(self, line: str) -> None:
        line = line.rstrip()
        at = 0
        while at < len(line):
            self.at_end = False
            at = self._in_value(line, at) if self._closers else self._in_prose(line, at)

    def _in_prose(self, line: str, at: int) -> int:
        opener = OPENER.search(line, at)
        end = opener.start() if opener else len(line)
        self._before = (self._before + line[at:end].strip())[-2:]
        if opener is None:
            return end
        self._is_inner = self._after_broken and self._before.endswith(BEFORE_A_MEMBER)
        self._tokens = []
        self._size = 0
        self._expect = "value"
        self._has_member = False
        return self._in_value(line, end)

    def _in_value(self, line: str, at: int) -> int:
        match = TOKEN.match(line, at)
        assert match and match.lastgroup
        token = match[match.lastgroup]
        if not self._step(token if match.lastgroup == "mark" else match.lastgroup):
            self._closers.clear()
            self._after_broken |= self._has_member
            if token == '"' and self._has_member:
                self._found = None
            # The rest of a line belongs to a string that never ends, and so do the brackets in it.
            return len(line) if token == '"' else at
        self._before = (self._before + token[-2:])[-2:]
        self._size += len(token)
        if self._size <= MAX_CHARACTERS:
            self._tokens.append(token)
        if not self._closers and token == "}" and not self._is_inner:
            self._complete()
        return match.end()

    def _step(self, kind: str) -> bool:
        match self._expect, kind:
            case ("value", "{" | "[") if len(self._closers) < MAX_DEPTH:
                self._closers.append(CLOSERS[kind])
                self._expect = "key" if kind == "{" else "value"
            case ("value", "string" | "scalar"):
                self._expect = "comma"
            case ("key", "string"):
                self._expect = "colon"
            case ("colon", ":"):
                self._expect = "value"
                self._has_member = True
            case ("comma", ","):
                self._expect = "key" if self._closers[-1] == "}" else "value"
            case (_, "}" | "]") if kind == self._closers[-1]:
                self._closers.pop()
                self._expect = "comma"
            case _:
                return False
        return True

    def _complete(self) -> None:
        # An empty pair of braces after a reply is prose.
        if self._has_member or self._found is None:
            try:
                self._found = json.loads("".join(self._tokens))
            except ValueError:
                self._found = None
            self.at_end = True
            self._after_broken = False
