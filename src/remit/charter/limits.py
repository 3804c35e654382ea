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
    """Each with the line that it starts on. It can be wrapped, and it ends with its paragraph or list item."""
    start, words = 0, list[str]()
    for number, line in enumerate([*block.outside_code(text).split("\n"), ""], 1):
        opening = _OPENS.match(line)
        if words and (opening or not line.strip()):
            yield start, words
            words = []
        rest = _words(line[opening.end() if opening else 0 :])
        for place, word in enumerate(rest, 1):
            start, words = start if words else number, [*words, word]
            if _ENDS.search(word) or (place == len(rest) and line.startswith("#")):
                yield start, words
                words = []


def breaches(role: str, parts: Sequence[Part]) -> Iterator[tuple[Part, int, str]]:
    """Each with its part, and the line within that."""
    for part in parts:
        for line, words in sentences(part.text):
            if len(words) > LONGEST_SENTENCE:
                most = f"and the limit is {LONGEST_SENTENCE}. Split it."
                yield part, line, f'the sentence "{" ".join(words[:5])} ..." has {len(words)} words, {most}'
    total = sum(len(_words(part.text)) for part in parts)
    if total > CEILING:
        # The longest of the owner's parts is the one to shorten.
        part = max(parts, key=lambda part: (part.file is not None, len(_words(part.text))))
        lines = [number for number, line in enumerate(part.text.split("\n"), 1) for _ in _words(line)]
        over = f"the {role} charter has {total} words in all, and the ceiling is {CEILING}."
        yield part, lines[max(0, len(lines) + CEILING - total)], f"{over} Shorten it, or replace a packaged part."
