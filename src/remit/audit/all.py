"""M7: the six checks of an audit. None needs a model."""

from dataclasses import dataclass
from typing import Literal

from remit.audit import code_map, decisions, environment, gitignore, history, placeholders, untested
from remit.audit.findings import ACCEPTED, AuditResult, Finding, is_accepted
from remit.audit.tree import Tree
from remit.git.repo import Repo, printable
from remit.rules import keys


@dataclass(frozen=True)
class Reported:
    id: str
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Result:
    name: str
    status: Literal["pass", "skip", "fail"]
    detail: str
    findings: tuple[Reported, ...]
    accepted: tuple[Reported, ...]


def run(repo: Repo, days: int) -> list[Result]:
    tree = Tree(repo)
    recent = history.recent(tree, days)
    outcomes = {
        "code-map": code_map.check(tree),
        "environment": environment.check(tree),
        "gitignore": gitignore.check(tree),
        "tests": untested.check(tree, recent),
        "decisions": decisions.check(tree, recent),
        "placeholders": placeholders.check(tree),
    }
    return [_result(name, outcome, tree.text(ACCEPTED)) for name, outcome in outcomes.items()]


def _result(name: str, outcome: AuditResult, listing: str) -> Result:
    first: dict[str, Finding] = {}
    for finding in outcome.findings:
        first.setdefault(finding.subject, finding)
    found = [
        Reported(_shown(f"{name}:{one.subject}"), printable(one.path), one.line, _shown(one.text))
        for one in sorted(first.values())
    ]
    accepted = tuple(one for one in found if is_accepted(one.id, listing))
    left = tuple(one for one in found if one not in accepted)
    return Result(name, "fail" if left else "pass" if outcome.judged else "skip", outcome.detail, left, accepted)


def _shown(text: str) -> str:
    return keys.hidden(printable(text))
