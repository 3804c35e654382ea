"""X1: when a recurring chore was last done. It is kept beside the ledger, so each clone has its own."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from remit.app.starting.preflight import Line
from remit.git.repo import Repo
from remit.rules.words import counted


@dataclass(frozen=True)
class Chore:
    topic: str
    command: str
    every_days: int


STRESS = Chore("Stress test", "remit stress", 92)


def record(repo: Repo, chore: Chore, day: date | None = None) -> None:
    file = _file(repo, chore)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    file.write_text(f"{day or _today()}\n", encoding="utf-8")


def last(repo: Repo, chore: Chore) -> date | None:
    try:
        return date.fromisoformat(_file(repo, chore).read_text(encoding="utf-8").strip())
    except (FileNotFoundError, ValueError):
        return None


def reminder(repo: Repo, chore: Chore, needed_since: date | None = None) -> Line:
    """A chore that was never done is overdue at once, unless `needed_since` says that it is too early."""
    done = last(repo, chore)
    when = f"last done {counted((_today() - done).days, 'day')} ago" if done else "never done in this clone"
    start = done or needed_since
    if start and (_today() - start).days <= chore.every_days:
        return Line(chore.topic, when)
    return Line(chore.topic, f"overdue, {when}. Run: {chore.command}", "warning")


def _file(repo: Repo, chore: Chore) -> Path:
    return repo.common / "remit" / f"last-{chore.topic.lower().replace(' ', '-')}"


def _today() -> date:
    return datetime.now(UTC).date()
