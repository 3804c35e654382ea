"""Checks can outlast a client's time-out, so they run on their own, and a later call picks them up."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass, field

from remit.app.examining import examine
from remit.app.project import Project
from remit.app.starting.preflight import Line
from remit.app.views.report import Data
from remit.mcp import pages

_ENDINGS = {0: "No check failed.", 1: "A check failed.", 3: "No check failed, but a flag needs the owner's eye."}


@dataclass(frozen=True)
class Checking:
    result: Future[Data] = field(default_factory=Future)
    lines: list[Line] = field(default_factory=list)
    ended: list[Data] = field(default_factory=list)

    def begin(self, project: Project, ask: examine.Ask) -> None:
        def work() -> None:
            try:
                self.result.set_result(examine.check(project, ask, (), self.lines.append, self.ended.append))
            except Exception as error:
                self.result.set_exception(error)

        threading.Thread(target=work, daemon=True).start()

    @property
    def progress(self) -> str:
        return ", ".join(f"{one['name']}: {one['status']}" for one in self.ended) or "no check has ended"

    def report(self) -> str:
        data = self.result.result()
        lead = f"{_ENDINGS[examine.check_exit_code(data)]} A skipped check is no evidence."
        return pages.page(lead, pages.as_json(pages.clipped(data | {"notes": list(map(vars, self.lines))})))
