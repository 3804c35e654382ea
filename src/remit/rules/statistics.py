"""X2 and X3: what small counts can show."""

from math import comb, sqrt
from typing import Literal, NamedTuple

from remit.rules.values import Tokens

SIGNAL = 0.1
"""The largest two-sided p that counts as an effect. With three runs an arm, only none against all reaches it."""
NEGLIGIBLE = 0.2
_Z = 1.959964

Verdict = Literal["helps", "harms", "no effect seen", "inconclusive"]


class Counts(NamedTuple):
    passed: int
    failed: int
    invalid: int = 0


def fisher(a: Counts, b: Counts) -> float:
    """Fisher's exact test, two-sided: the chance of a table that is no likelier than this one."""
    first = a.passed + a.failed
    second = b.passed + b.failed
    passes = a.passed + b.passed
    ways = [comb(first, k) * comb(second, passes - k) for k in range(min(first, passes) + 1)]
    return sum(count for count in ways if count <= ways[a.passed]) / comb(first + second, passes)


def wilson(hits: int, total: int) -> tuple[float, float]:
    """The 95% interval of a rate."""
    if not total:
        return 0, 1
    middle = hits + _Z**2 / 2
    spread = _Z * sqrt(hits * (total - hits) / total + _Z**2 / 4)
    return max(0, (middle - spread) / (total + _Z**2)), min(1, (middle + spread) / (total + _Z**2))


def verdict(without: Counts, with_rule: Counts) -> Verdict:
    """An invalid run could have gone either way, so an effect must hold even if each went against it."""
    if _beats(with_rule, without):
        return "helps"
    if _beats(without, with_rule):
        return "harms"
    if without.invalid or with_rule.invalid:
        return "inconclusive"
    return "no effect seen" if round(abs(_rate(with_rule) - _rate(without)), 9) <= NEGLIGIBLE else "inconclusive"


def _beats(a: Counts, b: Counts) -> bool:
    worst = Counts(a.passed, a.failed + a.invalid)
    best = Counts(b.passed + b.invalid, b.failed)
    return _rate(worst) > _rate(best) and fisher(worst, best) <= SIGNAL


def _rate(counts: Counts) -> float:
    return counts.passed / (counts.passed + counts.failed)


def weighted(tokens: Tokens) -> float:
    """All tokens as their worth in input tokens, by what each kind usually costs."""
    return tokens.input + 1.25 * tokens.cache_write + 0.1 * tokens.cache_read + 5 * tokens.output
