"""Taking an earlier edit out of a text that has been edited again."""

from collections.abc import Iterator
from difflib import SequenceMatcher


def without_edits(first: bytes, second: bytes, third: bytes) -> bytes:
    """`third`, less each edit from `first` to `second` that it has left as it was."""
    old, middle, new = (text.splitlines(keepends=True) for text in (first, second, third))
    kept = SequenceMatcher(None, middle, new).get_matching_blocks()
    for start, end, lines in reversed(list(_edits(middle, old))):
        if block := next((one for one in kept if one.size and one.a <= start and end <= one.a + one.size), None):
            shift = block.b - block.a
            new[start + shift : end + shift] = lines
    return b"".join(new)


def _edits(source: list[bytes], target: list[bytes]) -> Iterator[tuple[int, int, list[bytes]]]:
    """A range of the source and what replaces it, line by line where both are as long."""
    for kind, start, end, target_start, target_end in SequenceMatcher(None, source, target).get_opcodes():
        lines = target[target_start:target_end]
        if kind == "replace" and len(lines) == end - start:
            yield from ((number, number + 1, [line]) for number, line in enumerate(lines, start))
        elif kind != "equal":
            yield start, end, lines
