"""P7: independent answers, and one report that loses none of them. Code merges it, so no model can drop a finding."""

from remit.rules import paths
from remit.rules.replies import ResearchReply
from remit.rules.state import Item


def is_research(item: Item) -> bool:
    return item.plan.kind in ("research", "design") and item.change is None and not item.builds.replies


def missing(item: Item) -> list[str]:
    tasks = (f"researcher:{number}" for number in range(1, item.run.settings.limits.researchers + 1))
    return [task for task in tasks if task not in item.research]


def answers(item: Item) -> list[ResearchReply]:
    """The researchers' answers, in an order that says nothing of who wrote which."""
    return sorted(item.research.values(), key=lambda answer: (answer.recommendation, answer.summary, answer.findings))


def agreement(item: Item) -> bool | None:
    """Whether the answers agree. None until the lead has compared those that are not word for word the same."""
    if len({answer.recommendation.strip().casefold() or answer.summary for answer in answers(item)}) == 1:
        return True
    return item.comparison.agree if item.comparison else None


def path(item: Item) -> str:
    """Where the report goes: the Markdown file that the plan names, or else one named after the item."""
    for planned in item.plan.paths:
        if planned.endswith(".md") and "*" not in planned and "?" not in planned:
            return paths.tidy(planned)
    words = "".join(char if char.isalnum() else " " for char in item.plan.title.lower()).split()
    return f"docs/research/{'-'.join([item.id, *words[:6]])}.md"


def report(item: Item) -> str:
    def section(title: str, points: list[str]) -> list[str]:
        bullets = [f"- {' '.join(point.split())}" for point in dict.fromkeys(points)]
        return [f"## {title}", "\n".join(bullets)] if bullets else []

    given = answers(item)
    parts = [f"# {' '.join(item.plan.title.split())}", item.plan.delivers]
    parts.append(
        f"{len(given)} agents answered without seeing each other. They {'agree' if agreement(item) else 'differ'}."
    )
    parts += section("Recommendations", [answer.recommendation for answer in given if answer.recommendation])
    if item.comparison:
        parts += section("Disagreements", list(item.comparison.disagreements))
    if item.attack:
        parts += section("Objections", [f"{claim.title}: {claim.harm}" for claim in item.attack.findings])
    parts += section("Findings", sorted(finding for answer in given for finding in answer.findings))
    for number, answer in enumerate((answer for answer in given if answer.summary.strip()), 1):
        parts += [f"## Reasoning {number}", answer.summary.strip()]
    return "\n\n".join(parts) + "\n"
