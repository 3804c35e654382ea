"""Changes a call so that a comparison that it ran may come out otherwise, or as a tie."""

import re
from collections.abc import Iterator
from random import Random

from remit.checks.behaviour import terms
from remit.checks.behaviour.replayer import Comparison
from remit.checks.behaviour.terms import Term, Value, is_a, is_number

MOST_TIES = 6

_LARGEST_RESIZE = 300


def steered(call: Term, comparisons: list[Comparison], line: int, random: Random) -> Term | None:
    """Varies the call to flip a comparison near the line. Returns None if no part of the call seems to feed one."""
    usable = _with_operands(comparisons)
    if not usable:
        return None
    [chosen] = random.choices(usable, [1 / (1 + abs(comparison.line - line)) for comparison in usable])
    actual = chosen.left
    wanted = random.choice(chosen.right) if isinstance(chosen.right, list) else chosen.right
    if random.random() < 0.3:
        actual, wanted = wanted, actual
    if is_number(wanted):
        wanted += random.choice((0, 0, 0, 1, -1))
    places = list(terms.places(call))
    options = [(place, new) for place, value in places for new in _replaced(value, actual, wanted, random)]
    if is_number(actual) and is_number(wanted) and (not options or random.random() < 0.4):
        by = (wanted - actual) * random.choice((1, 1, -1))
        options = [(place, new) for place, value in places for new in _shifted(value, by, random)]
    varied = terms.replaced(call, *random.choice(options)) if options else None
    return varied if isinstance(varied, Term) else None


def ties(call: Term, comparisons: list[Comparison], line: int, random: Random) -> list[Term]:
    """A few calls in which the comparisons nearest to the line may have equal operands. The likeliest come first."""
    usable = _with_operands(comparisons)
    nearest = min((abs(comparison.line - line) for comparison in usable), default=0)
    places = list(terms.places(call))
    at_the_line = [comparison for comparison in usable if abs(comparison.line - line) == nearest]
    replaced = []
    shifted = []
    for _, _, _, left, right in at_the_line:
        wanted = random.choice(right) if isinstance(right, list) else right
        if left == wanted:
            continue
        for place, value in places:
            replaced += [(place, new) for new in _replaced(value, left, wanted, random)]
            replaced += [(place, new) for new in _replaced(value, wanted, left, random)]
            if is_number(left) and is_number(wanted):
                shifted += [(place, new) for new in _shifted(value, wanted - left, random)]
    random.shuffle(replaced)
    random.shuffle(shifted)
    varied = (terms.replaced(call, place, new) for place, new in (replaced + shifted)[:MOST_TIES])
    return [tie for tie in varied if isinstance(tie, Term)]


def _with_operands(comparisons: list[Comparison]) -> list[Comparison]:
    return [comparison for comparison in comparisons if comparison.left is not None and comparison.right != []]


def _replaced(value: Value, actual: Value, wanted: Value, random: Random) -> Iterator[Value]:
    """Yields the value with `wanted` for `actual`: as a number, a part of a text, or a character's code."""
    if is_number(value) and is_number(wanted) and value == actual:
        yield type(value)(wanted)
    if not isinstance(value, str):
        return
    spellings = [(str(actual), str(wanted))]
    if isinstance(actual, int) and isinstance(wanted, int) and 0 < actual < 0x110000 and 0 < wanted < 0x110000:
        spellings.append((chr(actual), chr(wanted)))
    for old, new in spellings:
        if matches := [*re.finditer(re.escape(old), value, re.I)]:
            match = random.choice(matches)
            yield value[: match.start()] + new + value[match.end() :]


def _shifted(value: Value, by: float, random: Random) -> Iterator[Value]:
    """Yields a number moved by that much, or a text or list resized by it: the operand may be a sum or a length."""
    if is_number(value) and abs(value) < 1e15:
        yield type(value)(value + by)
    if not 1 <= abs(by) <= _LARGEST_RESIZE:
        return
    count = int(by)
    if isinstance(value, str):
        at = random.randint(0, max(0, len(value) + min(count, 0)))
        yield value[:at] + (value[at - 1 : at] or "a") * count + value[at - min(count, 0) :]
    elif is_a(value, "list", "iterator") and value.parts:
        yield value.having(*(value.parts * (abs(count) + 1))[: max(0, len(value.parts) + count)])
