"""A gate's finding, with the runs of its probe."""

from collections.abc import Iterator

from pydantic import Field

from remit.git import following
from remit.git.repo import Repo
from remit.rules import findings, outcome
from remit.rules.state import Finding, Item
from remit.rules.values import DEFECT_SHOWN, Change, Severity, Value


class ProbeRun(Value):
    tree: str
    code: int | None
    output: str
    script: str = Field(exclude=True)
    when: str = Field(exclude=True)


class FindingView(Value):
    id: str
    gate: str
    severity: Severity
    path: str
    line: int | None
    title: str
    harm: str
    probe: str | None
    cites: str | None
    missing_test: bool
    shown: bool
    blocks: bool
    standing: str
    why: str
    probe_runs: tuple[ProbeRun, ...]
    fixed: bool = Field(exclude=True)
    followed_up_in: int | None = None
    """The run that was started for it."""
    path_now: str = Field(exclude=True)
    line_now: int | None = Field(exclude=True)
    """In the version that is shown. None where that is not known, or the line is gone."""
    old_code: str | None = Field(default=None, exclude=True)
    """The line that it was raised on, if that has changed since."""

    @property
    def place(self) -> str:
        if self.line and not self.line_now:
            return f"{self.path}:{self.line} of an earlier version"
        return f"{self.path_now}:{self.line_now}" if self.line_now else self.path_now


def followed_to(repo: Repo, item: Item, finding: Finding, change: Change | None) -> FindingView:
    """The finding's view, with the path and line that it has in this version of the change."""
    view = finding_view(item, finding)
    if change is None:
        return view
    followed = following.follow(repo, finding.raised_on.tree, change.tree, view.path, view.line)
    old_code = None if followed.line else followed.old_text
    return view.but(path_now=followed.path, line_now=followed.line, old_code=old_code)


def finding_view(item: Item, finding: Finding) -> FindingView:
    claim = finding.claim
    standing = findings.standing(item, finding)
    return FindingView(
        id=finding.id,
        gate=finding.gate,
        severity=claim.severity,
        path=claim.path,
        line=claim.line,
        title=claim.title,
        harm=claim.harm,
        probe=claim.probe,
        cites=claim.cites,
        missing_test=claim.missing_test,
        shown=findings.shown(item, finding) or finding.proven,
        blocks=standing.position in findings.HOLDS_THE_ITEM,
        standing=standing.position,
        why=standing.why,
        probe_runs=tuple(_probe_runs(item, finding)),
        fixed=findings.is_fixed(item, finding),
        followed_up_in=outcome.run_following_up(item, finding),
        path_now=claim.path,
        line_now=claim.line if item.change and item.change.id == finding.raised_on.id else None,
    )


def _probe_runs(item: Item, finding: Finding) -> Iterator[ProbeRun]:
    runs = [run.probed for run in finding.probes]
    tree = item.change.tree if item.change else None
    failing = [run for run in runs if run.code == DEFECT_SHOWN]
    fixed = bool(failing) and runs[-1].code == 0 and runs[-1].tree == tree and failing[-1].tree != tree
    for run in runs:
        if fixed and run in failing:
            when = "Before the fix"
        elif fixed and run is runs[-1]:
            when = "After the fix"
        else:
            when = "On this change" if run.tree == tree else "On an earlier version"
        yield ProbeRun(tree=run.tree, code=run.code, output=run.output, script=run.script, when=when)
