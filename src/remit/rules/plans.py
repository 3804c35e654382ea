"""P4: what makes a plan unusable."""

import hashlib
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter

from remit.rules import paths
from remit.rules.replies import ItemPlan

MOST_ITEMS = 500
MOST_EXAMPLES = 50

_NEED_NO_CRITERIA = ("research", "design", "refactor", "performance")
"""No command can fail today and pass after a refactor. Its evidence is `behaviour`."""


def problem(items: Sequence[ItemPlan], agents: Collection[str]) -> str | None:
    if len(items) > MOST_ITEMS:
        return f"the plan has {len(items)} items, and the limit is {MOST_ITEMS}"
    for number, item in enumerate(items, 1):
        if trouble := _item_problem(item, len(items), agents):
            return f"item {number} {trouble}"
    try:
        TopologicalSorter({number: item.after for number, item in enumerate(items, 1)}).prepare()
    except CycleError as error:
        return "the items wait for each other in a cycle: " + " -> ".join(map(str, error.args[1]))
    return None


def _item_problem(item: ItemPlan, count: int, agents: Collection[str]) -> str | None:
    for earlier in item.after:
        if not 1 <= earlier <= count:
            return f"comes after item {earlier}, and the items are numbered 1 to {count}"
    for path in item.paths:
        parts = paths.tidy(path).split("/")
        if path.startswith(("/", "~")) or ".." in parts or "\\" in path or not path.isprintable():
            return f"has the path {path!r}; a path is relative to the repository's root, with forward slashes"
        if parts[0] == ".git" or is_owners(paths.tidy(path)):
            return f"has the path {path!r}, which no seat may change"
    if len(item.examples) > MOST_EXAMPLES:
        return f"has {len(item.examples)} examples, and the limit is {MOST_EXAMPLES}"
    if item.agent is not None and item.agent not in agents:
        return f"names the agent {item.agent!r}; there are {', '.join(agents)}"
    if item.agent is not None and not item.agent_reason:
        return "names an agent, and needs an agent_reason for departing from the table"
    return None


def version(plan: ItemPlan) -> str:
    return hashlib.sha256(plan.model_dump_json().encode()).hexdigest()[:8]


def is_owners(path: str) -> bool:
    """T2: `.remit/` is the owner's alone, except for the project docs."""
    folder = f"{path.lower()}/"
    return folder.startswith(".remit/") and not folder.startswith(".remit/docs/")


def lacks_acceptance(item: ItemPlan) -> bool:
    return item.tier != "light" and not item.accept and not item.split and item.kind not in _NEED_NO_CRITERIA


def lacking_criteria(items: Sequence[ItemPlan]) -> str | None:
    """P5: the first criterion that the plan lacks. The lead is asked once; without it the plan is still used."""
    for number, item in enumerate(items, 1):
        if lacks_acceptance(item):
            return f"item {number} is {item.tier}, and needs at least one acceptance command"
        is_built = not item.split and item.kind not in ("research", "design")
        if item.tier == "full" and is_built and not (item.max_lines and item.pivots):
            return f"item {number} is full, and needs max_lines and at least one pivot"
    return None
