"""What happened to an item or a run, in order: each seat and check with how it ended, and why a builder went again."""

from collections.abc import Sequence

from remit.app.project import Project
from remit.app.views.seats import SeatView, seat_view
from remit.rules import facts
from remit.rules.state import Item, Run
from remit.rules.values import DEFECT_SHOWN, Status, Value
from remit.rules.words import counted, listed, short

MOST_TOOL_CALLS = 200
_TIMED_TASKS = ("check", "retest", "probe", "baseline")
_BY_REMIT = facts.Rebased | facts.Checked | facts.Landed | facts.Obstructed


class Span(Value):
    """A seat, check or probe, from its start to its end. What took no time, such as a decision, is a `moment`."""

    id: int
    task: str
    model: str | None = None
    since: float
    until: float | None = None
    running: bool = False
    is_moment: bool = False
    tone: Status = "note"
    outcome: str = ""
    because: str = ""
    """Why a builder was seated again."""
    output: str = ""
    seat: SeatView | None = None


class _Ending(Value):
    tone: Status
    outcome: str
    output: str = ""
    sends_back: str = ""
    """What a later builder would be seated for."""


def spans(project: Project, scope: Run | Item, entries: Sequence[facts.Entry]) -> tuple[Span, ...]:
    by_seq: dict[int, Span] = {}
    open_by_task: dict[str, int] = {}
    reasons: list[str] = []
    last_change = None
    for entry in entries:
        fact = entry.fact
        if not isinstance(fact, facts.Fact) or (fact.item or str(entry.run)) != scope.id:
            continue
        task = entry.task
        if isinstance(fact, facts.Started) and (fact.seat or facts.role_of(fact.task) in _TIMED_TASKS):
            open_by_task[fact.task] = entry.seq
            by_seq[entry.seq] = _begun(entry, fact, reasons)
        if isinstance(fact, facts.SeatEnded) and (seq := open_by_task.get(fact.task)):
            seat = seat_view(project, fact)
            seat = seat.but(tools=seat.tools[-MOST_TOOL_CALLS:])
            by_seq[seq] = by_seq[seq].but(until=entry.at, model=fact.model, seat=seat)
        ending = _ending(entry)
        if isinstance(fact, facts.Built) and not entry.late:
            if fact.change and fact.change.id == last_change and ending and ending.tone == "note":
                ending = _Ending(tone="flag", outcome="left the change as it was")
            else:
                reasons = []
            if fact.change:
                last_change = fact.change.id
        seq = open_by_task.get(_task_of(fact) or task or "")
        if ending and seq:
            by_seq[seq] = by_seq[seq].but(tone=ending.tone, outcome=ending.outcome, output=ending.output)
        elif ending := _moment(entry):
            moment = Span(id=entry.seq, task=_actor(fact), since=entry.at, until=entry.at, is_moment=True)
            by_seq[entry.seq] = moment.but(tone=ending.tone, outcome=ending.outcome)
        if ending and ending.sends_back:
            reasons.append(ending.sends_back)
        if task and (seq := open_by_task.pop(task, None)):
            _close(by_seq, seq, entry)
    running = {entry.seq for entry in scope.running.values()} if project.ledger.is_served() else set()
    return tuple(_as_of_now(span, running) for span in by_seq.values())


def _begun(entry: facts.Entry, fact: facts.Started, reasons: list[str]) -> Span:
    model = (fact.seat.model or fact.seat.agent) if fact.seat else None
    because = "; ".join(dict.fromkeys(reasons)) if fact.task == "builder" else ""
    return Span(id=entry.seq, task=fact.task, model=model, since=entry.at, because=because)


def _close(by_seq: dict[int, Span], seq: int, last: facts.Entry) -> None:
    """A job can end before its agent starts. It then was no seat, and is worth showing only if it failed."""
    span = by_seq[seq].but(until=by_seq[seq].until or last.at)
    never_ran = span.model is not None and span.seat is None
    if never_ran and span.tone != "fail":
        del by_seq[seq]
    elif never_ran:
        by_seq[seq] = span.but(model=None, outcome=f"could not start: {short(span.output)}")
    elif not span.outcome and isinstance(last.fact, facts.CutShort):
        by_seq[seq] = span.but(outcome="cut short")
    else:
        by_seq[seq] = span


def _as_of_now(span: Span, running: set[int]) -> Span:
    if span.until:
        return span
    return span.but(running=True) if span.id in running else span.but(tone="flag", outcome="interrupted")


def _actor(fact: facts.Fact) -> str:
    if isinstance(fact, facts.CiFailed):
        return "CI"
    return "Remit" if isinstance(fact, _BY_REMIT) else "the owner"


def _task_of(fact: facts.Fact) -> str | None:
    """The task whose result this is. Only a job's last fact has its id, and that may be a question after the result."""
    match fact:
        case facts.Built() | facts.Saved():
            return "builder"
        case facts.Reviewed():
            return fact.gate
        case facts.Failed():
            return fact.task
        case facts.Checked():
            return "check"
    return None


def _ending(entry: facts.Entry) -> _Ending | None:
    fact = entry.fact
    if entry.late:
        return _Ending(tone="skip", outcome="the item had moved on, so this did not count")
    match fact:
        case facts.Failed():
            again = "the last builder failed" if fact.task == "builder" else ""
            text = fact.failure.text
            return _Ending(tone="fail", outcome=f"failed: {short(text)}", output=text, sends_back=again)
        case facts.Built():
            return _built(fact)
        case facts.Saved():
            return _Ending(tone="flag", outcome="ended early; its files were kept", sends_back="it had not finished")
        case facts.Checked():
            return _checked(fact)
        case facts.Retested():
            return _retested(fact)
        case facts.Reviewed() if fact.reply.findings:
            titles = "; ".join(short(claim.title, 100) for claim in fact.reply.findings)
            raised = f"raised {counted(len(fact.reply.findings), 'finding')}"
            if fact.reply.verdict == "pass":
                return _Ending(tone="pass", outcome=f"passed, and {raised}: {titles}")
            return _Ending(tone="fail", outcome=f"{raised}: {titles}", sends_back=f"{fact.gate} {raised}")
        case facts.Reviewed() if fact.reply.verdict == "pass":
            return _Ending(tone="pass", outcome="passed")
        case facts.Reviewed():
            return _Ending(tone="flag", outcome="did not pass it", sends_back=f"{fact.gate} did not pass it")
        case facts.Probed():
            return _probed(fact)
        case facts.Rethought():
            return _Ending(tone="note", outcome="looked at the item again", sends_back=f"the {fact.by} sent it back")
        case facts.Planned():
            return _Ending(tone="note", outcome=f"planned {counted(len(fact.reply.items), 'item')}")
    return None


def _built(fact: facts.Built) -> _Ending:
    if fact.refused:
        return _Ending(tone="fail", outcome=f"refused: {short(fact.refused)}", sends_back="its last work was refused")
    if fact.reply.question:
        return _Ending(tone="flag", outcome=f"asked: {short(fact.reply.question.text)}")
    if fact.reply.outcome == "blocked":
        return _Ending(tone="flag", outcome="could not finish", sends_back="it had not finished")
    if fact.change is None:
        return _Ending(tone="fail", outcome="changed nothing", sends_back="it had changed nothing")
    files = counted(len(fact.change.counted_files), "file")
    return _Ending(tone="note", outcome=f"left a change of {files}, +{fact.change.added} -{fact.change.removed}")


def _checked(fact: facts.Checked) -> _Ending:
    if failed := [result for result in fact.results if result.status == "fail"]:
        return _Ending(
            tone="fail",
            outcome="; ".join(f"{result.name} failed: {short(result.detail)}" for result in failed),
            output="\n\n".join(result.output.strip() for result in failed).strip(),
            sends_back=f"{' and '.join(result.name for result in failed)} failed",
        )
    if flagged := [result.name for result in fact.results if result.status == "flag"]:
        return _Ending(tone="flag", outcome=f"flagged by {', '.join(flagged)}")
    return _Ending(tone="pass", outcome="passed")


def _retested(fact: facts.Retested) -> _Ending:
    """A failed retest sends no builder back, since an item ahead in the queue may be the cause."""
    ahead = [assumption.item for assumption in fact.assumptions if assumption.tree]
    place = f"on top of {listed(ahead, 3)}" if ahead else "on the new tip"
    if fact.checked is None:
        return _Ending(tone="note", outcome=f"would be another change {place}")
    ending = _checked(fact.checked)
    return ending.but(outcome=f"{place}: {ending.outcome}", sends_back="")


def _probed(fact: facts.Probed) -> _Ending:
    if fact.code == DEFECT_SHOWN:
        shown = f"the probe of {fact.finding} showed its defect"
        return _Ending(tone="fail", outcome="showed the defect", output=fact.output, sends_back=shown)
    if fact.code == 0:
        return _Ending(tone="pass", outcome="showed no defect")
    return _Ending(tone="flag", outcome="timed out" if fact.code is None else "is broken", output=fact.output)


def _moment(entry: facts.Entry) -> _Ending | None:
    if entry.late:
        return None
    match entry.fact:
        case facts.Told() as told:
            return _Ending(tone="note", outcome=f"said: {short(told.text)}", sends_back="the owner amended it")
        case facts.Replanned(by="owner"):
            return _Ending(tone="note", outcome="edited the plan", sends_back="the owner edited the plan")
        case facts.Answered() as answer:
            return _Ending(tone="note", outcome=f"answered: {short(answer.text)}", sends_back="the owner answered")
        case facts.FollowedUp() as follow_up:
            return _Ending(tone="note", outcome=f"followed it up in run {follow_up.run}")
        case facts.Retried():
            return _Ending(tone="note", outcome="asked for another try", sends_back="the owner asked for another try")
        case facts.Waived() as waiver:
            return _Ending(tone="flag", outcome=f"waived {waiver.gap}: {short(waiver.why)}")
        case facts.Taken() as taken:
            return _Ending(tone="note", outcome="took it over" if taken.folder else "gave it back")
        case facts.Stopped(retro=False, quarantine=False):
            return _Ending(tone="flag", outcome="stopped it")
        case facts.Rebased() as moved if moved.conflicts:
            conflict = f"the target moved, and conflicts in {', '.join(moved.conflicts)}"
            return _Ending(tone="flag", outcome=short(conflict), sends_back="it conflicted with the target")
        case facts.Rebased():
            return _Ending(tone="note", outcome="the target moved, so the change was put on its new tip")
        case facts.Checked() as checked:
            ending = _checked(checked)
            return ending.but(outcome=f"its retest was of this very tree: {ending.outcome}")
        case facts.CiFailed():
            return _Ending(tone="fail", outcome="failed on the pull request", sends_back="CI failed")
        case facts.Obstructed() as obstacle:
            return _Ending(tone="fail", outcome=f"could not land it: {short(obstacle.text)}")
        case facts.Landed() as landed:
            return _Ending(tone="pass", outcome=f"landed it as {landed.commit[:7]}")
    return None
