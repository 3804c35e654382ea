"""T6: short sentences, and a ceiling on each role's whole text."""

import re
from collections.abc import Iterator, Sequence

from remit.charter import block
from remit.charter.texts import Part

LONGEST_SENTENCE = 35
CEILING = 1200

_OPENS = re.compile(r"\s*(?:[-*+]\s|\d+[.)]\s|#+\s|\|)")
_ENDS = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?][\"'”\u2019)*_`]*$")


def _words(line: str) -> list[str]:
    return [word for word in line.split() if any(map(str.isalnum, word))]


def sentences(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each sentence's first line and its words. It may wrap, but ends with its paragraph or list item."""
    start = 0
    words: list[str] = []
    for number, line in enumerate([*block.outside_code(text).split("\n"), ""], 1):
        opening = _OPENS.match(line)
        if words and (opening or not line.strip()):
            yield start, words
            words = []
        rest = _words(line[opening.end() if opening else 0 :])
        for place, word in enumerate(rest, 1):
            if not words:
                start = number
            words.append(word)
            if _ENDS.search(word) or (place == len(rest) and line.startswith("#")):
                yield start, words
                words = []


def breaches(role: str, parts: Sequence[Part]) -> Iterator[tuple[Part, int, str]]:
    """Each breach of a limit: the part that it is in, the line within that part, and a message."""
    for part in parts:
        for line, words in sentences(part.text):
            if len(words) > LONGEST_SENTENCE:
                opening = " ".join(words[:5])
                problem = f'the sentence "{opening} ..." has {len(words)} words, and the limit is {LONGEST_SENTENCE}.'
                yield part, line, f"{problem} Split it."
    total = sum(len(_words(part.text)) for part in parts)
    if total > CEILING:
        # The longest of the owner's parts is the one to shorten.
        part = max(parts, key=lambda part: (part.file is not None, len(_words(part.text))))
        line_of_each_word = [number for number, line in enumerate(part.text.split("\n"), 1) for _ in _words(line)]
        problem = f"the {role} charter has {total} words in all, and the ceiling is {CEILING}."
        yield (
            part,
            line_of_each_word[max(0, len(line_of_each_word) + CEILING - total)],
            f"{problem} Shorten it, or replace a packaged part.",
        )
