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
    """The runs in which something was stopped, or was past stopping."""
    next_commands: list[str]
    """The commands that take the stopped work up again."""
    too_late: list[str]
    """The items that were in the middle of landing, and have landed or may yet."""
    was_taken: str | None
    """The item that was stopped in the owner's hands. Their edits are not yet part of its work."""

    @property
    def reply(self) -> str:
        lines = []
        if self.next_commands:
            lines.append(f"Stopped. The work is kept; go on with: {' and '.join(self.next_commands)}")
        if self.too_late:
            lines.append(f"It is too late for {', '.join(self.too_late)}; see: remit status")
        if self.was_taken:
            lines.append(f"That leaves out your edits. If you made any, go on with: remit return {self.was_taken}")
        if lines:
            return "\n".join(lines)
        return "Stopped." if self.runs else "Nothing is under way."


def stop(project: Project, id: str | None) -> Stop:
    """Stop a run or an item. With no id, stop everything that is not parked."""
    named = project.find(id) if id else None
    with project.journal.reading() as state:
        scopes: list[Run | Item] = [named] if named else list(state.values())
        items = [member for scope in scopes for member in family(scope) if isinstance(member, Item)]
        unlanded = [item for item in items if not item.landed]
        was_taken = named.id if isinstance(named, Item) and named.taken else None
    for item in unlanded:
        notice_a_merge(project.repo, project.journal, item)

    # First what can be stopped at once, so that nothing more begins while a landing is waited for.
    commands = _record(project, scopes, keep_parked=named is None)
    with project.journal.reading():
        landing: list[Run | Item] = [item for item in unlanded if not (item.hold or item.landed) and item.intents]
    for item in unlanded:
        settle_landings(project, item)
    commands = _record(project, landing, keep_parked=named is None) | commands
    with project.journal.reading():
        too_late = [item for item in unlanded if item.is_sealed or (item.pull and item.pull.merged)]
        building = [item for item in items if item.is_stopped and "builder" in item.running]
    if named and not commands and (not too_late or too_late[0] is named):
        # Nothing was stopped, so let the rules say why.
        require(project, named, "stop")
    for item in building:
        salvage(project.repo, project.journal, item)
    runs = sorted({*commands, *(item.run.number for item in too_late)})
    return Stop(runs, [command for command in commands.values() if command], [item.id for item in too_late], was_taken)


def _record(project: Project, scopes: list[Run | Item], *, keep_parked: bool) -> dict[int, str]:
    """Record the stops. For each run that got one, return the command that takes it up again, or an empty one."""
    commands = {}
    with project.journal.writing() as writer:
        for scope in scopes:
            run = run_of(scope)
            if facts := decisions.stop(scope, spare_parked=keep_parked):
                writer.append(run.number, facts)
                stops = [fact for fact in facts if isinstance(fact, Stopped)]
                if any(not fact.retro for fact in stops):
                    commands[run.number] = f"remit retry {scope.id}"
                else:
                    commands[run.number] = f"remit retro {run.id}" if stops else ""
    return commands
