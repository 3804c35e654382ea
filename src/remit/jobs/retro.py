"""M5 and M6: the steward looks back on a run, curates memory, and proposes standards."""

from itertools import islice

from remit.charter import briefs, standards
from remit.jobs.context import Context, JobFailed
from remit.jobs.seat import sit
from remit.knowledge import history, recall
from remit.knowledge.memory import ANTI_PATTERNS, LONG_TERM, Memory, Note, size
from remit.rules import figures
from remit.rules import retro as rules
from remit.rules.facts import ItemFact, Retrospected
from remit.rules.replies import Proposal, RetroReply
from remit.rules.state import Run
from remit.rules.text import one_line
from remit.rules.values import Failure

MOST_PROPOSALS = 3
MOST_CURATED_BYTES = 24_000


def retro(context: Context) -> list[ItemFact]:
    run = context.run
    journal = context.journal
    earlier = history.proposals(journal)
    in_force = standards.parse(run.configured.standards, run.settings)
    # The owner may have purged the commit that the run began at.
    base = context.repo.commit_at(run.started.base) or context.tip()
    with journal.reading():
        failures = dict(islice(rules.missing(run).items(), rules.MOST_FAILURES))
        runs = history.recent_runs(journal, run.number)
        notes = _to_curate(Memory.of(context.repo), runs)
        brief = briefs.for_steward(
            context.repo,
            run,
            base,
            failures,
            undone=run.undoes,
            figures=figures.of(runs),
            in_force=[(standard, *standards.usage(standard, runs)) for standard in in_force],
            proposed=earlier[-20:],
            curated=notes,
        )
        idle = [standard for standard in in_force if standards.catches_nothing(standard, runs, run.settings)]
    reply = _usable(sit(context, context.seat_workspace(base), brief, RetroReply), run, list(failures))

    already_proposed = {(proposed.proposal.text, proposed.proposal.remove) for proposed in earlier}
    new_by_text = {}
    for proposal in reply.standards:
        is_new = (proposal.text, proposal.remove) not in already_proposed
        if is_new and standards.changes_something(proposal, in_force, run.settings):
            new_by_text[proposal.text] = proposal
    proposals = tuple(new_by_text.values())[:MOST_PROPOSALS]
    already_proposed |= {(proposal.text, proposal.remove) for proposal in proposals}
    removals = [_removal(standard) for standard in idle if (standard.text, True) not in already_proposed]
    forgotten = tuple(note.id for note in notes if note.id in reply.forget)
    covered = tuple(key for setbacks in failures.values() for key in setbacks)
    return [Retrospected(reply=reply.but(standards=proposals, forget=forgotten), covers=covered, idle=tuple(removals))]


def _removal(idle: standards.Standard) -> Proposal:
    why = f"No finding has cited it in {standards.IDLE_RUNS} runs."
    return Proposal(text=idle.text, roles=tuple(sorted(idle.roles)), why=why, remove=True)


def _to_curate(memory: Memory, runs: list[Run]) -> list[Note]:
    """The shelves that every brief holds, and what recent runs have left for later briefs, newest first."""
    notes = [note for role in memory.roles() for note in memory.notes(role) if note.run <= runs[-1].number]
    lessons = [note for note in notes if note.kind in ("lesson", "decision", "mistake") and note.run >= runs[0].number]
    lessons = [note for note in lessons if not recall.is_about_one_item(note)]
    lessons.sort(key=lambda note: -note.run)
    chosen = []
    room = MOST_CURATED_BYTES
    in_every_brief = [note for note in notes if note.shelf in (LONG_TERM, ANTI_PATTERNS)]
    for note in [*in_every_brief, *lessons]:
        room -= size([note])
        if room >= 0:
            chosen.append(note)
    return chosen


def _usable(reply: RetroReply, run: Run, failed: list[str]) -> RetroReply:
    analyses = list(reply.failures)
    if len(failed) == 1:
        analyses = [analysis.but(item=failed[0]) for analysis in analyses]
    analysed = {analysis.item for analysis in analyses}
    if lacking := [id for id in failed if id not in analysed]:
        raise JobFailed(Failure(kind="invalid", text=f"`failures` has no entry for {', '.join(lacking)}"))
    # A note or a proposal for a role that does not exist is not worth another seat.
    proposals = [proposal for proposal in reply.standards if standards.meant_for(proposal, run.settings)]
    return reply.but(
        failures=tuple(analysis for analysis in analyses if analysis.item in failed),
        remember=tuple(note for note in reply.remember if note.role in run.settings.all_roles),
        standards=tuple(proposal.but(text=one_line(proposal.text)) for proposal in proposals),
    )
