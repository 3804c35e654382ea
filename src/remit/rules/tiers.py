"""P6: the tier that a diff calls for, and the kind that it looks like."""

from collections.abc import Sequence

from remit.rules import paths
from remit.rules.settings import Tiers
from remit.rules.values import TIERS, Change, Kind, Tier


def higher(*tiers: Tier | None) -> Tier:
    return max((tier for tier in tiers if tier), key=TIERS.index)


def tier_of(change: Change, kind: Kind, limits: Tiers) -> Tier:
    sources = sum(map(paths.is_source, change.counted_files))
    risky = any(paths.is_risky(path, limits.risky) for path in change.files)
    if sources > limits.standard_files or change.new_dependencies or risky:
        return "full"
    if sources > limits.light_files or kind == "refactor":
        return "standard"
    return "light"


def kind_of(files: Sequence[str]) -> Kind:
    """The best guess from paths alone. Source counts as a fix, the kind that asks for the most evidence."""
    if all(paths.is_prose(path) or paths.is_design(path) for path in files):
        return "docs"
    if any(map(paths.is_source, files)):
        return "fix"
    return "test" if any(map(paths.is_test, files)) else "chore"
