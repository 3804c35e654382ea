"""M7: where a repository keeps its project docs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Topic = Literal["overview", "architecture", "code map", "stack", "decisions", "known issues", "plan"]


@dataclass(frozen=True)
class Layout:
    """Beside its pages, the folder may hold `decisions/`, `specs/` and `drafts/`, with a file for each."""

    folder: str
    names: dict[Topic, str]

    def page(self, topic: Topic) -> str:
        return f"{self.folder}/{self.names[topic]}"


OWN = Layout(
    ".remit/docs",
    {
        "overview": "overview.md",
        "architecture": "architecture.md",
        "code map": "code-map.md",
        "stack": "stack.md",
        "decisions": "decisions.md",
        "known issues": "known-issues.md",
        "plan": "plan.md",
    },
)
BEMYAGENT = Layout(
    ".bemyagent/docs",
    {
        "overview": "01-overview.md",
        "architecture": "02-architecture.md",
        "code map": "03-code-map.md",
        "stack": "04-tech-stack.md",
        "decisions": "05-decisions-and-issues.md",
        "known issues": "05-decisions-and-issues.md",
        "plan": "06-implementation-plan.md",
    },
)


def of(files: Iterable[str]) -> Layout:
    """An existing `.bemyagent/` is used in place."""
    return BEMYAGENT if any(path.startswith(f"{BEMYAGENT.folder}/") for path in files) else OWN
