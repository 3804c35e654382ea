"""What `check` and `review` found."""

from remit.app.project import Project
from remit.app.views.checks import JudgedCheck, check_view
from remit.app.views.findings import FindingView, finding_view
from remit.app.views.runs import RunView, run_view
from remit.rules import gates
from remit.rules.values import Kind, Value


class CheckReport(Value):
    base: str
    head: str
    kind: Kind | None
    """None if there is no change."""
    inferred: bool
    checks: tuple[JudgedCheck, ...]

    @property
    def failed(self) -> list[JudgedCheck]:
        return [check for check in self.checks if check.status == "fail"]

    @property
    def open_flags(self) -> list[JudgedCheck]:
        return [check for check in self.checks if check.status == "flag" and not check.accepted]

    @property
    def without_evidence(self) -> list[JudgedCheck]:
        return [check for check in self.checks if check.lacks_evidence and not check.accepted]

    @property
    def exit_code(self) -> int:
        if self.failed:
            return 1
        return 3 if self.open_flags or self.without_evidence else 0


class ReviewedCheck(JudgedCheck):
    item: str
    commit: str | None


class ReviewedFinding(FindingView):
    item: str
    commit: str | None


class ReviewReport(RunView):
    ok: bool
    checks: tuple[ReviewedCheck, ...]
    findings: tuple[ReviewedFinding, ...]


class PostedReview(ReviewReport):
    posted: bool
    """False if the same review was there already."""


def review_report(project: Project, number: int) -> ReviewReport:
    checks = []
    findings = []
    with project.journal.reading() as state:
        run = run_view(project, number)
        for item in state[number].items.values():
            commit = item.supplied.commit if item.supplied else None
            for result in item.checks or ():
                accepted = result.status == "flag" and not gates.unaccepted(item, result)
                check = check_view(project, result)
                checks.append(ReviewedCheck(**dict(check), accepted=accepted, item=item.id, commit=commit))
            for finding in item.findings.values():
                view = finding_view(item, finding)
                findings.append(ReviewedFinding(**dict(view), item=item.id, commit=commit))
    ok = run.state == "reviewed" and not any(item.gaps for item in run.items)
    return ReviewReport(**dict(run), ok=ok, checks=tuple(checks), findings=tuple(findings))
