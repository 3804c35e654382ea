"""Taking an earlier edit out of a text that has been edited again."""

from collections.abc import Iterator
from difflib import SequenceMatcher


def without_edits(first: bytes, second: bytes, third: bytes) -> bytes:
    """`third` with each edit from `first` to `second` taken out, unless it has edited those lines again."""
    old, middle, new = (text.splitlines(keepends=True) for text in (first, second, third))
    kept = SequenceMatcher(None, middle, new).get_matching_blocks()
    for start, end, lines in reversed(list(_edits(middle, old))):
        for block in kept:
            if block.size and block.a <= start and end <= block.a + block.size:
                shift = block.b - block.a
                new[start + shift : end + shift] = lines
                break
    return b"".join(new)


def _edits(source: list[bytes], target: list[bytes]) -> Iterator[tuple[int, int, list[bytes]]]:
    """A range of the source and what replaces it, line by line where both are as long."""
    for kind, start, end, target_start, target_end in SequenceMatcher(None, source, target).get_opcodes():
        lines = target[target_start:target_end]
        if kind == "replace" and len(lines) == end - start:
            yield from ((number, number + 1, [line]) for number, line in enumerate(lines, start))
        elif kind != "equal":
            yield start, end, lines
