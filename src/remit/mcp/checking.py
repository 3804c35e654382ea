"""Checks can outlast a client's time-out, so they run on their own, and a later call picks them up."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass, field

from remit.app.examining import examine
from remit.app.examining.results import CheckReport
from remit.app.project import Project
from remit.app.starting.preflight import Line
from remit.app.views.checks import JudgedCheck
from remit.mcp import pages


@dataclass(frozen=True)
class Checking:
    result: Future[CheckReport] = field(default_factory=Future)
    lines: list[Line] = field(default_factory=list)
    ended: list[JudgedCheck] = field(default_factory=list)

    def begin(self, project: Project, ask: examine.Ask) -> None:
        def work() -> None:
            try:
                self.result.set_result(examine.check(project, ask, (), self.lines.append, self.ended.append))
            except Exception as error:
                self.result.set_exception(error)

        threading.Thread(target=work, daemon=True).start()

    @property
    def progress(self) -> str:
        return ", ".join(f"{check.name}: {check.status}" for check in self.ended) or "no check has ended"

    def report(self) -> str:
        report = self.result.result()
        lead = f"{_ending(report)} A skipped check is no evidence."
        data = report.model_dump() | {"notes": [vars(line) for line in self.lines]}
        return pages.page(lead, pages.as_json(pages.clipped(data)))


def _ending(report: CheckReport) -> str:
    if report.failed:
        return "A check failed."
    if report.without_evidence:
        return "No check failed, but this is no pass: a check lacks the evidence to judge the change."
    if report.open_flags:
        return "No check failed, but a flag needs the owner's eye."
    return "No check failed."
