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


def _result(name: str, outcome: AuditResult, accepted_ids: str) -> Result:
    first_by_subject: dict[str, Finding] = {}
    for finding in outcome.findings:
        first_by_subject.setdefault(finding.subject, finding)
    reported = [_reported(name, finding) for finding in sorted(first_by_subject.values())]
    accepted = tuple(finding for finding in reported if is_accepted(finding.id, accepted_ids))
    remaining = tuple(finding for finding in reported if finding not in accepted)
    if remaining:
        return Result(name, "fail", outcome.detail, remaining, accepted)
    return Result(name, "pass" if outcome.judged else "skip", outcome.detail, (), accepted)


def _reported(check: str, finding: Finding) -> Reported:
    return Reported(
        _safe_to_print(f"{check}:{finding.subject}"),
        printable(finding.path),
        finding.line,
        _safe_to_print(finding.text),
    )


def _safe_to_print(text: str) -> str:
    return keys.hidden(printable(text))
