"""O7: stopping work. A stop either holds, or says that it came too late."""

from dataclasses import dataclass

from remit.app.deciding.decision import require, settle_landings
from remit.app.project import Project
from remit.jobs.build import salvage
from remit.jobs.pulls.events import notice_a_merge
from remit.rules.facts import Stopped
from remit.rules.item import decisions
from remit.rules.state import Item, Run, family, run_of


@dataclass(frozen=True)
class Stop:
    runs: list[int]
    """Those in which something was stopped, or was past stopping."""
    ways_on: list[str]
    too_late: list[str]
    """The items that were in the middle of landing, and have landed or may yet."""
    was_taken: str | None
    """The item that was stopped in the owner's hands. Their edits are not yet part of its work."""

    @property
    def reply(self) -> str:
        said = [f"It is too late for {', '.join(self.too_late)}; see: remit status"] if self.too_late else []
        if self.ways_on:
            said.insert(0, f"Stopped. The work is kept; go on with: {' and '.join(self.ways_on)}")
        if self.was_taken:
            said.append(f"That leaves out your edits. If you made any, go on with: remit return {self.was_taken}")
        return "\n".join(said) or ("Stopped." if self.runs else "Nothing is under way.")


def stop(project: Project, id: str | None) -> Stop:
    """With no id, everything that is not parked."""
    named = project.find(id) if id else None
    with project.journal.reading() as state:
        scopes: list[Run | Item] = [named] if named else list(state.values())
        items = [member for scope in scopes for member in family(scope) if isinstance(member, Item)]
        unlanded = [item for item in items if not item.landed]
        was_taken = named.id if isinstance(named, Item) and named.taken else None
    for item in unlanded:
        notice_a_merge(project.repo, project.journal, item)

    # First what can be stopped at once, so that nothing more begins while a landing is waited for.
    ways = _record(project, scopes, spare_parked=named is None)
    with project.journal.reading():
        landing: list[Run | Item] = [item for item in unlanded if not (item.hold or item.landed) and item.intents]
    for item in unlanded:
        settle_landings(project, item)
    ways = _record(project, landing, spare_parked=named is None) | ways
    with project.journal.reading():
        too_late = [item for item in unlanded if item.is_sealed or (item.pull and item.pull.merged)]
        building = [item for item in items if item.is_stopped and "builder" in item.running]
    if named and not ways and (not too_late or too_late[0] is named):
        require(project, named, "stop")
    for item in building:
        salvage(project.repo, project.journal, item)
    runs = sorted({*ways, *(item.run.number for item in too_late)})
    return Stop(runs, [way for way in ways.values() if way], [item.id for item in too_late], was_taken)


def _record(project: Project, scopes: list[Run | Item], *, spare_parked: bool) -> dict[int, str]:
    """For each run in which something was stopped, the command that takes it up again, if there is one."""
    ways = {}
    with project.journal.writing() as writer:
        for scope in scopes:
            run = run_of(scope)
            if facts := decisions.stop(scope, spare_parked=spare_parked):
                writer.append(run.number, facts)
                stops = [fact for fact in facts if isinstance(fact, Stopped)]
                if any(not fact.retro for fact in stops):
                    ways[run.number] = f"remit retry {scope.id}"
                else:
                    ways[run.number] = f"remit retro {run.id}" if stops else ""
    return ways
