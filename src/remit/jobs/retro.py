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
    run, journal = context.run, context.journal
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
            in_force=[(one, *standards.usage(one, runs)) for one in in_force],
            proposed=earlier[-20:],
            curated=notes,
        )
        idle = [one for one in in_force if standards.catches_nothing(one, runs, run.settings)]
    reply = _usable(sit(context, context.seat_workspace(base), brief, RetroReply), run, list(failures))

    said = {(one.proposal.text, one.proposal.remove) for one in earlier}
    wanted = [one for one in reply.standards if standards.changes_something(one, in_force, run.settings)]
    fresh = list({one.text: one for one in wanted if (one.text, one.remove) not in said}.values())[:MOST_PROPOSALS]
    said |= {(one.text, one.remove) for one in fresh}
    why = f"No finding has cited it in {standards.IDLE_RUNS} runs."
    return [
        Retrospected(
            reply=reply.but(standards=tuple(fresh), forget=tuple(n.id for n in notes if n.id in reply.forget)),
            covers=tuple(key for setbacks in failures.values() for key in setbacks),
            idle=tuple(
                Proposal(text=one.text, roles=tuple(sorted(one.roles)), why=why, remove=True)
                for one in idle
                if (one.text, True) not in said
            ),
        )
    ]


def _to_curate(memory: Memory, runs: list[Run]) -> list[Note]:
    """The shelves that every brief holds, and what recent runs have left for later briefs, newest first."""
    notes = [note for role in memory.roles() for note in memory.notes(role) if note.run <= runs[-1].number]
    lessons = [note for note in notes if note.kind in ("lesson", "decision", "mistake") and note.run >= runs[0].number]
    lessons = [note for note in lessons if not recall.is_about_one_item(note)]
    lessons.sort(key=lambda note: -note.run)
    chosen, room = [], MOST_CURATED_BYTES
    for note in [*(note for note in notes if note.shelf in (LONG_TERM, ANTI_PATTERNS)), *lessons]:
        if (room := room - size([note])) >= 0:
            chosen.append(note)
    return chosen


def _usable(reply: RetroReply, run: Run, failed: list[str]) -> RetroReply:
    analyses = [one.but(item=failed[0]) if len(failed) == 1 else one for one in reply.failures]
    if lacking := [id for id in failed if not any(one.item == id for one in analyses)]:
        raise JobFailed(Failure(kind="invalid", text=f"`failures` has no entry for {', '.join(lacking)}"))
    # A note or a proposal for a role that does not exist is not worth another seat.
    return reply.but(
        failures=tuple(one for one in analyses if one.item in failed),
        remember=tuple(one for one in reply.remember if one.role in run.settings.all_roles),
        standards=tuple(
            one.but(text=one_line(one.text)) for one in reply.standards if standards.meant_for(one, run.settings)
        ),
    )
