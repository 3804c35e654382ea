"""M4 to M6 for the owner: memory, retrospectives on demand, and deciding on standards."""

import math
import shutil
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from remit.app.deciding import configuration
from remit.app.project import Project
from remit.app.views.learning import MemoryView, NoteView, Retrospectives, Standards, StandardView
from remit.app.views.retros import proposals
from remit.app.views.runs import newest_run_number, run_views
from remit.charter import files, standards
from remit.errors import Refusal
from remit.knowledge import filing, history, ranking, recall
from remit.knowledge.memory import ROOM, Memory, Note, is_overfull
from remit.rules import budget, figures, retro, roster
from remit.rules.facts import Configured, RetroAsked
from remit.rules.paths import TRACKED_MEMORY
from remit.rules.state import Item, Run, run_of
from remit.rules.values import ROLES, STEWARD

MOST_FOUND = 20


def memory(project: Project, role: str | None, search: str | None) -> MemoryView:
    """With a role, the notes that its next brief would hold. With words to search for, the best matches."""
    kept = filing.catch_up(project.repo, project.journal)
    known = list(dict.fromkeys([*ROLES, *kept.roles()]))
    if role is not None and role not in known:
        raise Refusal(f"{role!r} is not a role.", files.suggest(role, known))
    by_role = {name: kept.notes(name) for name in ([role] if role else kept.roles())}
    everything = [note for notes in by_role.values() for note in notes]
    shown: list[Note] = []
    if search is not None:
        best = ranking.relevant([note.text for note in everything], search)[:MOST_FOUND]
        shown = [everything[index] for index in best]
    elif role:
        shown = [note for part in recall.recall(everything, "", date.today()).values() for note in part]
    tracked = project.repo.root / TRACKED_MEMORY
    return MemoryView(
        folder=str(kept.folder),
        unused=TRACKED_MEMORY if kept.folder != tracked and tracked.exists() else None,
        roles={name: len(notes) for name, notes in by_role.items()},
        notes=tuple(map(_note, shown)),
        overfull=tuple(_overfull_files(by_role)),
    )


def _overfull_files(notes_by_role: dict[str, list[Note]]) -> Iterator[str]:
    for role, notes in notes_by_role.items():
        for shelf in ROOM:
            if is_overfull(shelf, [note for note in notes if note.shelf == shelf]):
                yield f"{role}/{shelf}.md"


def _note(note: Note) -> NoteView:
    file = f"{note.role}/{note.shelf}.md"
    return NoteView(
        role=note.role, kind=note.kind, source=note.source, text=note.text, line=note.lines.start + 1, file=file
    )


def track_memory(project: Project) -> None:
    """Move to the memory folder that git tracks. Notes that are already there stay, and this clone's are added."""
    private = filing.catch_up(project.repo, project.journal)
    tracked = Memory(project.repo.root / TRACKED_MEMORY)
    if private == tracked:
        return
    tracked.check()
    for file in private.folder.rglob("*.md"):
        role, *shelf = file.relative_to(private.folder).with_suffix("").parts
        new = tracked.folder / file.relative_to(private.folder)
        if not new.exists():
            new.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, new)
        elif shelf:
            tracked.add(role, "/".join(shelf), private.shelf(role, "/".join(shelf)))
    Memory.choice(project.repo).touch()


def ask_for_retro(
    project: Project, id: str | None, correction: str, config: Path | None, budget_usd: float | None = None
) -> list[int]:
    """Ask for retrospectives, and return the numbers of their runs.

    With no id and no correction, they are the runs whose retrospective is missing, or else the newest run.
    """
    journal = project.journal
    if id and not id.strip().replace(".", "").removeprefix("remit/").isdigit():
        raise Refusal(f"{id!r} is not a run or an item.", 'Give your own words with: remit retro --correction "..."')
    with journal.reading() as state:
        owed = [run for run in state.values() if retro.owed(run) and journal.schedule().settled(run)]
        newest = history.recent_runs(journal, newest_run_number(project), 1)
    scopes: list[Run | Item]
    if id:
        scopes = [project.find(id)]
    elif owed and not correction.strip():
        scopes = list(owed)
    else:
        scopes = list(newest)
    if not scopes:
        raise Refusal("There is no run to look back on.", 'Start one with: remit run "..."')
    for scope in scopes:
        run = run_of(scope)
        if not run.is_own_work:
            raise Refusal(f"Run {run.id} is a review, a talk or a proof.", "Name a run that built something.")
        about = run.leaves[0] if scope is run and len(run.leaves) == 1 else scope
        asked = RetroAsked(item=None if about is run else about.id, correction=correction.strip(), owner=run.owner)
        asked = asked.but(budget_usd=_new_total(run, budget_usd))
        new = configuration.read_again(project, run, config, lambda _: None, run.without)
        configured = [_only_the_steward(run, new)] if new else []
        with journal.writing() as writer:
            if not journal.schedule().settled(run):
                raise Refusal(f"Run {run.id} has not come to rest.", "Wait for it, or carry it on with: remit resume")
            writer.append(run.number, [*configured, asked])
    return sorted(run_of(scope).number for scope in scopes)


def _new_total(run: Run, given: float | None) -> float | None:
    """The run's new budget, if the owner gave one. Refuses a budget that leaves nothing for the steward."""
    used_up = budget.dollars_used_up(run)
    if given is not None and not max(run.spent.usd, used_up or 0) < given < math.inf:
        raise Refusal(
            f"Run {run.id} has already used ${used_up or run.spent.usd:.2f}.", "Give --budget a larger total."
        )
    if given is None and used_up is not None:
        enough = math.ceil(used_up + max([1, *(seat.cost_usd or 0 for seat in run.all_seats)]))
        raise Refusal(
            f"The budget of run {run.id} is used up.", f"Raise it with: remit retro {run.id} --budget {enough}"
        )
    return given


def _only_the_steward(run: Run, new: Configured) -> Configured:
    """Take only the steward's agent from the new configuration. Any other change could set the work going again."""
    old = run.settings
    name = roster.agent_for(new.settings, STEWARD, run.options.tier or "full")
    agent = new.settings.agents[name]
    if old.agents.get(name, agent) != agent:
        name = f"{name}-{STEWARD}"
    settings = old.but(agents={**old.agents, name: agent}, roles={**old.roles, STEWARD: name})
    return Configured(
        settings=settings, **run.configured.model_dump(include={"config_file", "config_hash", "standards"})
    )


def retrospectives(project: Project, runs: list[int]) -> Retrospectives:
    with project.journal.reading():
        until = max(runs or project.ledger.runs(newest=1), default=0)
        totals = figures.of(history.runs_in_figures(project.journal, until))
    retros = tuple(run.retro for run in run_views(project, runs))
    return Retrospectives(retros=retros, figures=totals, proposals=proposals(project))


def standards_now(project: Project, config: Path | None) -> Standards:
    root = project.repo.root
    journal = project.journal
    in_force = standards.parse(files.read_standards(root), files.read_settings(root, config))
    with journal.reading():
        runs = history.recent_runs(journal, newest_run_number(project))
        views = tuple(_standard(standard, runs) for standard in in_force)
    return Standards(standards=views, proposals=proposals(project))


def _standard(standard: standards.Standard, runs: list[Run]) -> StandardView:
    held, cited = standards.usage(standard, runs)
    return StandardView(
        line=standard.line, text=standard.text, roles=tuple(sorted(standard.roles)), runs=held, cited=cited
    )
