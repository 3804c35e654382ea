"""Reaching an owner who has walked away."""

import subprocess
import sys
from contextlib import suppress

from remit.app.project import Project
from remit.rules.schedule import Schedule
from remit.rules.state import Run

NOTIFY_SECONDS = 30


def detach(project: Project, run: int) -> None:
    """Have another Remit carry the run on, in a process that needs no terminal."""
    if project.exchange:
        project.hand_over(run)
        return
    with (project.ledger.folder / "detached.log").open("a") as log, project.ledger.presence.following(run) as lock:
        argv = [sys.executable, "-P", "-m", "remit", "resume", "--only", str(run)]
        # It inherits the lock, so the run does not look abandoned while the process starts.
        subprocess.Popen(
            argv,
            cwd=project.repo.root,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock],
            start_new_session=True,
        )


def needs(run: Run, schedule: Schedule) -> set[str]:
    """A key for each thing in a run with pull requests that the owner should hear of."""
    keys = {inquiry.id for scope in run.scopes for inquiry in scope.for_owner}
    for item in run.leaves:
        step = schedule.steps[item.id]
        if step.stage == "parked":
            keys.add(f"{item.id} {step.why}")
        if item.pull:
            is_stale = item.pull.seen and item.pull.seen.stale
            keys.add(f"{item.pull.url} {item.pull.active_at if is_stale else 'opened'}")
    return keys


def notify(project: Project, command: str, text: str) -> str | None:
    """Run the owner's command with the text on its standard input. Returns what went wrong, if anything."""
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(
            project.ledger.redactor.restore({"command": command})["command"],
            shell=True,
            cwd=project.repo.root,
            input=text.encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=NOTIFY_SECONDS,
        )
        return f"it exited {done.returncode}" if done.returncode else None
    return f"it took more than {NOTIFY_SECONDS} s"
