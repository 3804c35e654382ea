"""O2 and M3: only the owner decides.

A sandboxed seat cannot reach the ledger at all. Without a sandbox this stops a seat that simply types the command.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

import psutil

from remit.app.project import Project
from remit.errors import Refusal
from remit.rules.facts import Stopped


def _environments() -> Iterator[Mapping[str, str]]:
    yield os.environ
    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            yield parent.environ()


def as_the_owner(project: Project) -> Project:
    """Return the project, unless a seat or a check started this command. Its work is then quarantined."""
    seat_environment = next((env for env in _environments() if "REMIT_SLOT" in env), None)
    if seat_environment is None or not project.ledger.is_served():
        return project
    role = seat_environment.get("REMIT_ROLE")
    why = f"the {role} tried to act as the owner; its seat was ended and its work quarantined"
    with project.journal.writing() as writer:
        for run in project.journal.state.values():
            for scope in run.scopes:
                if scope.id == seat_environment.get("REMIT_ITEM"):
                    item = None if scope is run else scope.id
                    writer.append(run.number, [Stopped(item=item, why=why, quarantine=True, retro=role == "steward")])
    raise Refusal("Only the owner decides, and this command was started by a seat or a check.", "Ask in your reply.")
