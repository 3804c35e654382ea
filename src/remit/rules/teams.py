"""T5: the owner's own gates and teams."""

from collections.abc import Sequence
from itertools import combinations

from remit.rules import paths
from remit.rules.jobs import JobKind
from remit.rules.settings import Settings
from remit.rules.state import Item
from remit.rules.values import ROLES

# Names that a job or the table of roles already uses.
_TAKEN = (*ROLES, *(kind.task for kind in JobKind if not kind.is_seat), "default", "owner", "coordinator", "remit")


def problem(settings: Settings) -> str | None:
    own = settings.all_roles[len(ROLES) :]
    for role in own:
        if role in _TAKEN or own.count(role) > 1:
            return f"the role name {role!r} is already in use"
    for name, team in settings.teams.items():
        if unknown := [gate for gate in team.gates if gate not in settings.all_gates]:
            return f"the team {name} names the gate {unknown[0]!r}, and there is no [gates.{unknown[0]}]"
    for (first_name, first), (second_name, second) in combinations(settings.teams.items(), 2):
        if paths.overlap(first.paths, second.paths):
            return f"the paths of the teams {first_name} and {second_name} overlap, and a path can have only one team"
    return None


def gates_for(settings: Settings, files: Sequence[str]) -> list[str]:
    """The owner's gates for these files. A gate without paths has its team's, or all if it has no team."""

    def touched(planned: tuple[str, ...]) -> bool:
        return any(paths.covers(planned, file) for file in files)

    in_a_team = {gate for team in settings.teams.values() for gate in team.gates}
    gates = []
    for name, gate in settings.gates.items():
        everywhere = () if name in in_a_team else (".",)
        if touched(gate.paths or everywhere):
            gates.append(name)
    for team in settings.teams.values():
        if touched(team.paths):
            gates += team.gates
    return gates


def planner(item: Item) -> str:
    """The supervisor of the first team whose paths the item enters, else the lead."""
    teams = item.run.settings.teams.values()
    return next((team.supervisor for team in teams if paths.overlap(team.paths, item.plan.paths)), "lead")
