"""The syntax colours of a hunk's lines, and the words that changed in them."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

from pygments import lexers, token
from pygments.lexer import Lexer
from pygments.util import ClassNotFound

_COLOURS = (
    (token.Comment, "aside"),
    (token.String, "string"),
    (token.Number, "number"),
    (token.Keyword, "keyword"),
    (token.Operator.Word, "keyword"),
    (token.Name.Function, "name"),
    (token.Name.Class, "name"),
    (token.Name.Tag, "name"),
    (token.Generic.Heading, "name"),
)
_WORD = re.compile(r"<CR>|\w+|\s+|.")
_LEAST_LIKENESS = 0.5
_LINES_AHEAD = 6
_MOST_CHARACTERS = 60_000
"""A larger hunk stays plain, since some lexers take quadratic time."""


class Piece(NamedTuple):
    text: str
    colour: str
    is_changed: bool


def hunk(path: str, lines: Sequence[tuple[str, str]]) -> list[tuple[Piece, ...]]:
    """The coloured pieces of each line. A line is given as its kind (added, removed or same) and its text."""
    if sum(len(text) for _, text in lines) > _MOST_CHARACTERS:
        return [(Piece(text, "", is_changed=False),) for _, text in lines]
    colours: dict[int, list[str]] = {}
    # The old text and the new text are lexed apart, since only each by itself is valid code.
    for other_side in ("added", "removed"):
        places = [place for place, (kind, _) in enumerate(lines) if kind != other_side]
        colours.update(zip(places, _colours(path, [lines[place][1] for place in places]), strict=True))
    changed = dict(_changed_characters(lines))
    return [_pieces(text, colours[place], changed.get(place, set())) for place, (_, text) in enumerate(lines)]


@lru_cache(maxsize=256)
def _lexer(path: str) -> Lexer:
    try:
        return lexers.get_lexer_for_filename(path)
    except ClassNotFound:
        return lexers.get_lexer_by_name("text")


def _colours(path: str, lines: list[str]) -> list[list[str]]:
    """A colour for each character of each line. No text is taken from the lexer, so a lexer cannot alter it."""
    source = "".join(f"{line}\n" for line in lines)
    colours = [""] * len(source)
    for start, kind, text in _lexer(path).get_tokens_unprocessed(source):
        if source.startswith(text, start):
            colours[start : start + len(text)] = [_colour(kind)] * len(text)
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    return [colours[start : start + len(line)] for start, line in zip(starts, lines, strict=False)]


@lru_cache(maxsize=256)
def _colour(kind: token._TokenType) -> str:
    return next((colour for family, colour in _COLOURS if token.is_token_subtype(kind, family)), "")


def _changed_characters(lines: Sequence[tuple[str, str]]) -> Iterator[tuple[int, set[int]]]:
    """Pair each removed line with the first similar added line, and yield each one's place and changed characters."""
    for is_same, group in groupby(range(len(lines)), key=lambda place: lines[place][0] == "same"):
        if is_same:
            continue
        places = list(group)
        removed = [place for place in places if lines[place][0] == "removed"]
        added = [place for place in places if lines[place][0] == "added"]
        for old in removed:
            for skipped, new in enumerate(added[:_LINES_AHEAD]):
                if differing := _differing(lines[old][1], lines[new][1]):
                    in_old, in_new = differing
                    yield old, in_old
                    yield new, in_new
                    added = added[skipped + 1 :]
                    break


def _differing(old: str, new: str) -> tuple[set[int], set[int]] | None:
    """The places of the characters that differ in each line, or None if the lines have too little in common."""
    old_words = _WORD.findall(old)
    new_words = _WORD.findall(new)
    old_starts = list(accumulate(map(len, old_words), initial=0))
    new_starts = list(accumulate(map(len, new_words), initial=0))
    in_old: set[int] = set()
    in_new: set[int] = set()
    for verb, old_from, old_to, new_from, new_to in SequenceMatcher(None, old_words, new_words).get_opcodes():
        if verb != "equal":
            in_old.update(range(old_starts[old_from], old_starts[old_to]))
            in_new.update(range(new_starts[new_from], new_starts[new_to]))
    kept = sum(not character.isspace() for place, character in enumerate(old) if place not in in_old)
    shorter = min(len("".join(text.split())) for text in (old, new))
    if kept < shorter * _LEAST_LIKENESS:
        return None
    if not kept and old.strip() != new.strip():
        return None
    return in_old, in_new


def _pieces(text: str, colours: list[str], changed: set[int]) -> tuple[Piece, ...]:
    runs = groupby(range(len(text)), key=lambda place: (colours[place], place in changed))
    return tuple(Piece("".join(text[place] for place in places), *style) for style, places in runs)
