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
        for gate in set(team.gates) - set(settings.all_gates):
            return f"the team {name} names the gate {gate!r}, and there is no [gates.{gate}]"
    for (a, first), (b, second) in combinations(settings.teams.items(), 2):
        if paths.overlap(first.paths, second.paths):
            return f"the paths of the teams {a} and {b} overlap, and a path can have only one team"
    return None


def gates_for(settings: Settings, files: Sequence[str]) -> list[str]:
    """A gate without paths sits on its team's, or on everything if it has no team."""

    def touched(planned: tuple[str, ...]) -> bool:
        return any(paths.covers(planned, file) for file in files)

    in_a_team = {gate for team in settings.teams.values() for gate in team.gates}
    own = [name for name, gate in settings.gates.items() if touched(gate.paths or (".",) * (name not in in_a_team))]
    return [*own, *(gate for team in settings.teams.values() if touched(team.paths) for gate in team.gates)]


def planner(item: Item) -> str:
    """The supervisor of the first team whose paths the item enters, else the lead."""
    teams = item.run.settings.teams.values()
    return next((team.supervisor for team in teams if paths.overlap(team.paths, item.plan.paths)), "lead")
